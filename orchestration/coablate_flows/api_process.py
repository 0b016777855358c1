"""The process in which `coablate.api` has a request carried out."""

import pickle
import sys
import traceback

from coablate_flows.startup import interruptible_process


def _answer() -> None:
    from coablate.caller import set_caller
    from coablate.errors import CoablateError
    from coablate.notebooks.process import Envelope, Reply
    from coablate_flows.execution import carry_out
    from coablate_flows.execution.outcomes import ProbeScores
    from coablate_flows.failures import worded_failures
    from coablate_flows.terminal import stderr

    envelope: Envelope = pickle.load(sys.stdin.buffer)
    set_caller(envelope.caller)
    try:
        with worded_failures():
            outcome = carry_out(envelope.request)
    except CoablateError as error:
        # A subclass may be one that the caller cannot import.
        reply = Reply(error=CoablateError(str(error), error.status))
    except Exception as error:
        traceback.print_exc()
        reply = Reply(error=CoablateError(f"{type(error).__name__}: {error}"))
    else:
        if isinstance(outcome, ProbeScores):
            reply = Reply(rows=outcome.rows)
        else:
            stderr.print(outcome.message)
            reply = Reply()
    envelope.reply_file.write_bytes(pickle.dumps(reply))


if __name__ == "__main__":
    with interruptible_process():
        _answer()
