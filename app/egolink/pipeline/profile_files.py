"""The tables that describe profiled entities: their links, vectors and subgroups, and what could not be linked."""

import logging
from pathlib import Path

import numpy as np

from egolink.evaluate.profiles.subgroups import Subgroups, find_subgroups
from egolink.files import write_csv
from egolink.graph.tables.table import listing
from egolink.graph.terms import Term, local_name, text_of
from egolink.pipeline.profile_data import ProfileData
from egolink.predict.predictions import Floats
from egolink.predict.profiles.model import select
from egolink.predict.profiles.tails import DIRECTIONS, Links, Tails
from egolink.predict.profiles.vectors import Vectors, entity_vectors
from egolink.report.page import plural
from egolink.report.profiles import Linking

logger = logging.getLogger(__name__)

VECTORS_FILE = "vectors.csv"
UNLINKED_FILE = "unlinked.csv"


def write_links(
    data: ProfileData, features: list[Term], tails: Tails, vectors: Vectors, folder: Path
) -> tuple[Links, Floats, Linking]:
    """Each entity's links and vector. Both are also returned, with counts of what was linked."""
    links = tails.links(select(data.measured, data.subjects, features))
    own = entity_vectors(links, vectors)
    subjects, names = [*map(text_of, data.subjects)], [*map(text_of, features)]
    ways = [*map(local_name, DIRECTIONS)]
    rows = ((subjects[who], ways[way], names[at]) for who, way, at in np.argwhere(links).tolist())
    write_csv(folder / "links.csv", ("subject", "direction", "feature"), rows)
    header = ["entity", *(f"{way}{column + 1}" for way in ways for column in range(vectors.shape[1]))]
    write_csv(
        folder / VECTORS_FILE, header, ([name, *row] for name, row in zip(subjects, own.round(5).tolist(), strict=True))
    )
    return links, own, _write_unlinked(data, features, tails, links, folder)


def _write_unlinked(data: ProfileData, features: list[Term], tails: Tails, links: Links, folder: Path) -> Linking:
    reached, reference = links.any(axis=(0, 1)), np.isfinite(tails.low)
    entity, feature = data.settings.target.entity, data.settings.profiles.feature
    lonely = [data.subjects[at] for at in np.flatnonzero(~links.any(axis=(1, 2)))]
    unlinked = {
        (feature, "not in the network"): sorted(set(data.measured.columns) - set(features)),
        (feature, "too few reference values"): [features[at] for at in np.flatnonzero(~reference)],
        (feature, "no value in a tail"): [features[at] for at in np.flatnonzero(reference & ~reached)],
        (entity, "no value in a tail"): lonely,
    }
    rows = ((text_of(term), *why) for why, terms in unlinked.items() for term in terms)
    write_csv(folder / UNLINKED_FILE, ("entity", "kind", "reason"), rows)
    for (kind, reason), terms in unlinked.items():
        if terms:
            names = listing([*map(local_name, terms)])
            logger.warning("Unlinked %s (%s): %d, in %s: %s.", plural(kind), reason, len(terms), UNLINKED_FILE, names)
    return Linking(
        entities=len(data.subjects),
        unlinked_entities=len(lonely),
        features=len(data.measured.columns),
        unlinked_features=sum(map(len, unlinked.values())) - len(lonely),
        links=int(links.sum()),
    )


def write_subgroups(data: ProfileData, features: list[Term], links: Links, vectors: Floats, folder: Path) -> Subgroups:
    found = find_subgroups(vectors, links, features, data.sets, data.settings.profiles.subgroups, data.job.options.seed)
    label = {
        subject: data.examples.classes[at] for subject, at in zip(data.labelled, data.examples.labels, strict=True)
    }
    name, sizes = data.job.deduction.wording.name, np.bincount(found.members).tolist()
    write_csv(
        folder / "subgroups.csv",
        ("subject", "subgroup", "label"),
        ((text_of(term), own, label.get(term, "")) for term, own in zip(data.subjects, found.members, strict=True)),
    )
    write_csv(
        folder / "markers.csv",
        ("subgroup", "feature", "name", "direction", "share_inside", "share_outside", "q_value"),
        (
            (
                *(each.subgroup, text_of(each.feature), name(each.feature), local_name(each.direction)),
                round(each.inside / sizes[each.subgroup], 3),
                round(each.outside / (len(data.subjects) - sizes[each.subgroup]), 3),
                float(f"{each.q_value:.3g}"),
            )
            for each in found.markers
        ),
    )
    write_csv(
        folder / "enrichment.csv",
        ("subgroup", "set", "name", "markers", "size", "q_value"),
        (
            (each.subgroup, text_of(each.set), name(each.set), each.markers, each.size, float(f"{each.q_value:.3g}"))
            for each in found.enriched
        ),
    )
    return found
