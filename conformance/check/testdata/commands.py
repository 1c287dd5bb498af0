"""Reads AWS CLI commands, less the "aws", and prints those whose operation or options their service's model doesn't take."""

import sys

import botocore.session
from botocore import xform_name

# The CLI has its own command in place of this operation, with other options.
CUSTOMIZED = {"emr terminate-clusters --cluster-ids": "emr terminate-job-flows --job-flow-ids"}


def fits(command: str) -> bool:
    for custom, plain in CUSTOMIZED.items():
        command = command.replace(custom, plain)
    service, operation, *words = command.split()
    model = botocore.session.get_session().get_service_model(service)
    for name in model.operation_names:
        if xform_name(name, "-") == operation:
            shape = model.operation_model(name).input_shape
            required = {"--" + xform_name(member, "-") for member in shape.required_members}
            allowed = {"--" + xform_name(member, "-") for member in shape.members}
            return required <= set(words[::2]) <= allowed
    return False


commands = sys.stdin.read().splitlines()
misfits = [command for command in commands if not fits(command)]
print("\n".join(misfits) or f"{len(commands)} commands fit")
