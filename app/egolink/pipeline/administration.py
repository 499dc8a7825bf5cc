"""The commands that manage an endpoint: loading files into it, and taking out what egolink wrote."""

import gzip

from egolink import progress
from egolink.errors import InputError
from egolink.pipeline.output import output_folder
from egolink.pipeline.source import open_endpoint, open_files
from egolink.pipeline.stages import SYNTHETIC_NOTICE, Summary
from egolink.project.connection import connection
from egolink.project.model import Project
from egolink.project.options import Options
from egolink.store.endpoint import EndpointStore
from egolink.store.graphs import count_triples, read_graph
from egolink.store.loading import load_graph
from egolink.store.publishing import remove_everything

CONVERTED_FILE = "data.nt.gz"


def load(project: Project, options: Options, *, replace: bool = False) -> Summary:
    """Put the files into the endpoint's graph. With no endpoint, write them as one RDF file."""
    if options.update_endpoint and not options.endpoint:
        raise InputError("--update-endpoint needs --endpoint, the URL that answers queries.")
    target = open_endpoint(options.endpoint, options) if options.endpoint else None
    if target and not (target.store.writable and len(target.graphs) == 1):
        raise InputError("Loading into an endpoint needs --update-endpoint, and one --graph to load into.")
    if target and not options.data and not target.synthetic and count_triples(target.store, target.graphs[0]):
        return [f"No --data was given, and the demo must not mix with real data, so {target.description} is unchanged."]
    files = open_files(project, options.data)
    triples = read_graph(files.store, files.graphs[0])
    with progress.task("Writing triples"):
        if target:
            load_graph(target.store, target.graphs[0], triples, replace=replace)
        else:
            with output_folder(options.out) as staging, gzip.open(staging / CONVERTED_FILE, "wt", 6, "utf-8") as file:
                file.writelines(" ".join(triple) + " .\n" for triple in sorted(triples))
    place = target.description if target else options.out / CONVERTED_FILE
    return [SYNTHETIC_NOTICE] * files.synthetic + [
        f"Loaded {len(triples):,} triples from {files.description} into {place}."
    ]


def unpublish(project: Project, options: Options) -> Summary:
    """Remove the project's deductions and predictions, with their records."""
    if not (options.endpoint and options.update_endpoint):
        raise InputError("unpublish needs --endpoint and --update-endpoint.")
    if remove_everything(EndpointStore(connection(options.endpoint, options)), project.name):
        return [f"Removed everything that the project {project.name} had published."]
    return [f"The project {project.name} has nothing published there."]
