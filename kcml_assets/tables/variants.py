"""Variant calls, and the evidence and checks behind them."""

from kcml_assets.pipeline.table import Column, Table, count, flag, number, share, single, text

EXPERIMENT = text("experiment", "The variant experiment's name in kcml.yaml.")
VARIANT = text("variant", "The variant allele, as typed.")
REFERENCE = text("reference", "The reference allele that it is compared with.")
ALLELE = text("allele", "A variant, a reference or a control, as typed.")
ALLELE_GENE = text("gene", "The allele's gene, as typed.")


def call(name: str, meaning: str, *, nullable: bool = True) -> Column:
    return text(name, meaning, nullable=nullable, pattern="GOF|LOF|COF|NT|NI")


def _number(name: str, meaning: str) -> Column:
    return number(name, meaning, nullable=True)


def _p(name: str, meaning: str) -> Column:
    return share(name, meaning, nullable=True)


VIP_CALLS = Table(
    "vip_calls",
    "Whether and how each variant changes its gene's function, at a 5% false discovery rate for each test.",
    (
        EXPERIMENT,
        ALLELE_GENE,
        VARIANT,
        REFERENCE,
        call(
            "call",
            "Gain, loss or change of function; NT for neutral; NI for not informative.",
            nullable=False,
        ),
        text("reason", "The call in plain words."),
        count("n_reference", "The reference's replicates."),
        count("n_variant", "The variant's replicates."),
        _number("effect_size", "Mean similarity within the two alleles, less that between them."),
        _p("impact_p", "Whether the variant differs: the larger of `permutation_p` and `layout_p`."),
        _p("impact_q", "`impact_p`, adjusted over the experiment's variants."),
        _p("permutation_p", "From permuting the labels of the pair's wells."),
        _p(
            "layout_p", "Against control wells laid out like the pair; NULL where not needed or not possible."
        ),
        _p("smallest_p", "The smallest `permutation_p` that these replicates allow."),
        flag("position_confounded", "Whether an allele's replicates share a position on their plates."),
        _number("reference_strength", "The typical similarity of two of the reference's replicates."),
        _number("variant_strength", "The same for the variant."),
        _number("strength_change", "The variant's strength less the reference's."),
        _number("strength_change_low", "The lower end of its 95% interval."),
        _number("strength_change_high", "The upper end of its 95% interval."),
        _p("direction_p", "Whether the strength changes."),
        _p("direction_q", "`direction_p`, adjusted over the impactful variants; NULL for the others."),
        _number(
            "cross_similarity", "The mean similarity of variant and reference wells on different plates."
        ),
        _p("signal_p", "Whether `cross_similarity` is above that of unrelated control wells, or above zero."),
        _p("signal_q", "`signal_p`, adjusted over the experiment's variants."),
        call("published_call", "The call by the paper's procedure, whose tests are not calibrated."),
        _p("published_p", "The paper's Kruskal-Wallis test of impact."),
        _p("published_q", "`published_p`, adjusted over the experiment's variants."),
        _p("published_direction_p", "The paper's rank-sum test of direction."),
        _p("published_direction_q", "`published_direction_p`, adjusted over the experiment's variants."),
        _number(
            "reference_median", "The paper's signal strength: the median of the reference's row medians."
        ),
        _number("variant_median", "The same for the variant."),
        _number("sparkler_x", "-log10 of `impact_q`."),
        _number("sparkler_y", "-log10 of `direction_p`, negative for a weaker variant."),
    ),
    key=("experiment", "variant"),
)

VIP_SIMILARITIES = Table(
    "vip_similarities",
    "Each variant's three blocks of similarities, for the first 32 replicates of each allele.",
    (
        EXPERIMENT,
        VARIANT,
        REFERENCE,
        text("block", "REF_REF, VAR_REF or VAR_VAR.", pattern="REF_REF|VAR_REF|VAR_VAR"),
        count("i", "A replicate, from 0, by plate and well. In VAR_REF it is the reference's."),
        count("j", "The other replicate."),
        single("r", "Their similarity."),
    ),
    key=("experiment", "variant", "block", "i", "j"),
)

VIP_UNPAIRED = Table(
    "vip_unpaired",
    "Variants that have no call because they, or their reference, were not found.",
    (EXPERIMENT, ALLELE_GENE, VARIANT, text("reason", "What is missing.")),
    key=("experiment", "variant"),
)

VIP_ALLELES = Table(
    "vip_alleles",
    "Whether each allele's replicates agree. The share that do is the percent replicating.",
    (
        EXPERIMENT,
        ALLELE_GENE,
        ALLELE,
        count("n_replicates", "Its wells."),
        _number("replicate_similarity", "The median similarity between them."),
        _number(
            "threshold",
            "The null's 95th percentile: of random wells, or for ready similarities of noise about 0.",
        ),
        flag("replicates", "Whether the similarity is above the threshold.", nullable=True),
    ),
    key=("experiment", "allele"),
)

VIP_REPLICATING_NULL = Table(
    "vip_replicating_null",
    "The null of percent replicating: random groups of wells of different alleles.",
    (
        EXPERIMENT,
        count("n_replicates", "The group's wells."),
        count("draw", "The group's number."),
        number("replicate_similarity", "The median similarity between them."),
    ),
    key=("experiment", "n_replicates", "draw"),
)

VIP_MOCK_ALLELES = Table(
    "vip_mock_alleles",
    "False positives when one allele's wells are split in two and tested as a variant and its reference.",
    (
        EXPERIMENT,
        ALLELE,
        count("n_pairs", "The mock pairs made from it."),
        share("false_positive_rate", "The share with `impact_p` below 0.05."),
        share("published_false_positive_rate", "The share with `published_p` below 0.05."),
    ),
    key=("experiment", "allele"),
)

VIP_POSITION_CHECK = Table(
    "vip_position_check",
    "Whether well position is confounded with allele, and how much position alone does to control wells.",
    (
        EXPERIMENT,
        count("n_confounded", "Variants whose replicates, or whose reference's, share a position."),
        count("n_corrected", "Those whose `impact_p` allows for it."),
        count("n_control_positions", "The repeated control positions that the null rests on."),
        flag("trend_removed", "Whether a smooth effect across the plate was found and removed."),
        _number(
            "position_effect", "The variance between control positions that remains, over that of a well."
        ),
        _p("p_value", "Whether control wells grouped by position replicate."),
    ),
    key=("experiment",),
)

VIP_KNOWN_ALLELES = Table(
    "vip_known_alleles",
    "The calls of the alleles in `known_alleles`; NULL for one that the experiment lacks.",
    (
        EXPERIMENT,
        VARIANT,
        call("known_call", "What the list says.", nullable=False),
        call("call", "Our call."),
        call("published_call", "The call by the paper's procedure."),
    ),
    key=("experiment", "variant"),
)

VIP_GENE_CLASSES = Table(
    "vip_gene_classes",
    "The class of each variant's gene, from `gene_classes`.",
    (EXPERIMENT, VARIANT, text("gene_class", "Such as `oncogene`; NULL if it is not listed.", nullable=True)),
    key=("experiment", "variant"),
)
