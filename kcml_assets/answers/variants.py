"""Each variant's call, and the evidence behind it."""

from kcml_assets.answers import Answer

CALLS = Answer(
    "calls",
    "Variant calls",
    "At a 5% false discovery rate. The published call follows the cmVIP paper, whose tests reject far too often.",
    """
    SELECT experiment, gene, variant, reference, call,
        MAP {
            'GOF': 'Gain of function', 'LOF': 'Loss of function', 'COF': 'Change of function', 'NT': 'Neutral',
            'NI': 'Not informative'
        }[call] AS meaning,
        reason, effect_size, impact_q, strength_change, strength_change_low, strength_change_high, direction_q,
        published_call, sparkler_x, sparkler_y
    FROM vip_calls
    """,
    "impact_q, effect_size DESC, variant, experiment",
)
UNPAIRED = Answer(
    "unpaired",
    "Variants without a call",
    "",
    "SELECT experiment, gene, variant, reason FROM vip_unpaired",
    "experiment, variant",
)
SIMILARITIES = Answer(
    "similarities",
    "Similarity blocks",
    "Each square compares two replicate wells. A neutral variant's blocks look alike; a variant with an impact "
    "resembles itself more than it does the reference, or has lost the reference's signal.",
    "SELECT experiment, variant, block, i, j, round(r, 2) AS r FROM vip_similarities",
)
CELL_CLASSES = Answer(
    "cell_classes",
    "Single cells",
    "Equally many reference, variant and control cells, classed by whose cells their five nearest neighbours are.",
    "SELECT experiment, variant, cell_class, n_cells FROM vip_cell_classes",
    "experiment, variant, cell_class",
)
CELL_MAP = Answer(
    "cell_map",
    "Map of single cells",
    "",
    "SELECT experiment, gene, allele, cell, round(umap_x, 2) AS x, round(umap_y, 2) AS y FROM vip_cell_map",
)

ANSWERS = (CALLS, UNPAIRED, CELL_CLASSES)
