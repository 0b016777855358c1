"""The three gRPC services of every server: its own, JobService and PluginService."""

import importlib
from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import grpc
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from coablate.errors import InputError
from coablate.plugins.registry import Registry, as_dict
from coablate.rpc.jobs import JobRunner
from coablate.store.artifacts import Artifacts
from coablate.store.steps import STEPS, Step
from coablate.v1 import jobs_pb2, plugins_pb2


class Service:
    """The base of a service. Each short call is a method with the call's name."""

    # One for each long call.
    steps: ClassVar[tuple[Step[Any], ...]]
    plugins: ClassVar[Registry[Any] | None] = None

    def __init__(self, artifacts: Artifacts) -> None:
        self.artifacts = artifacts


def add_services(server: grpc.Server, name: str, jobs: JobRunner) -> list[str]:
    """Add the named service and the two shared ones to a server, and return their full names."""
    module = importlib.import_module(f"coablate_{name}.server")
    service: Service = getattr(module, name.capitalize())(jobs.artifacts)
    steps = {step.request_type: step for step in service.steps}

    def long_call(response: Any, request: Any, context: Any) -> Iterator[Message]:
        for update in jobs.stream(steps[type(request)], request):
            yield response(update=update)

    names = []
    for proto, short_calls in [
        (importlib.import_module(f"coablate.v1.{name}_pb2"), service),
        (jobs_pb2, _JobService(jobs)),
        (plugins_pb2, _PluginService(service.plugins)),
    ]:
        [descriptor] = proto.DESCRIPTOR.services_by_name.values()
        handlers: dict[str, Any] = {}
        for method in descriptor.methods:
            request, response = map(GetMessageClass, (method.input_type, method.output_type))
            codecs = request.FromString, response.SerializeToString
            handlers[method.name] = (
                grpc.unary_stream_rpc_method_handler(partial(long_call, response), *codecs)
                if method.server_streaming
                else grpc.unary_unary_rpc_method_handler(getattr(short_calls, method.name), *codecs)
            )
        names.append(descriptor.full_name)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(names[-1], handlers)])
    return names


class _JobService:
    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs

    def Cancel(
        self, request: jobs_pb2.CancelRequest, context: grpc.ServicerContext
    ) -> jobs_pb2.CancelResponse:
        cancelled = self._jobs.cancel(request.key, request.unless_shared)
        return jobs_pb2.CancelResponse(cancelled=cancelled)

    def Find(
        self, request: jobs_pb2.FindRequest, context: grpc.ServicerContext
    ) -> jobs_pb2.FindResponse:
        if (step := STEPS.get(request.request.TypeName())) is None:
            raise InputError("request must be that of one of this server's long calls.")
        try:
            recipe = step.recipe(step.request_type.FromString(request.request.value))
        except DecodeError:
            raise InputError("request is not a message of its type.") from None
        return jobs_pb2.FindResponse(artifact=self._jobs.artifacts.find(recipe), key=recipe.key)

    def ListJobs(
        self, request: jobs_pb2.ListJobsRequest, context: grpc.ServicerContext
    ) -> jobs_pb2.ListJobsResponse:
        return self._jobs.listing()


class _PluginService:
    def __init__(self, registry: Registry[Any] | None) -> None:
        self._registry = registry

    def ListPlugins(
        self, request: plugins_pb2.ListPluginsRequest, context: grpc.ServicerContext
    ) -> plugins_pb2.ListPluginsResponse:
        response = plugins_pb2.ListPluginsResponse()
        if self._registry:
            response.plugins.extend(
                plugin.listing() for plugin in self._registry.installed().values()
            )
        return response

    def DescribePlugin(
        self, request: plugins_pb2.DescribePluginRequest, context: grpc.ServicerContext
    ) -> plugins_pb2.DescribePluginResponse:
        if self._registry is None:
            raise InputError("plugin names nothing that this server has: it takes no plug-ins.")
        options = as_dict(request.plugin.options, "plugin.options")
        return self._registry.choose(request.plugin.name, options, "plugin").describe()
