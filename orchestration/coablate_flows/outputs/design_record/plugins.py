"""A plug-in's description of itself, for design.json."""

from coablate.data.citation import Citation
from coablate.plugins.registry import as_dict
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.results.design import PluginRecord


def plugin_record(about: DescribePluginResponse) -> PluginRecord:
    return PluginRecord(
        name=about.plugin.name,
        description=about.description,
        method=about.method,
        caution=about.caution,
        citations=list(about.citations),
        works=[Citation(**as_dict(work, "works")) for work in about.works],
        needs=list(about.needs),
        offers=list(about.offers),
        precedence=about.precedence,
        decimals=about.decimals,
    )
