"""Prints what SAM's own translator makes of a template.

Its input is a JSON list of the template and its parameters' values.
"""

import json
import os
import sys

from samtranslator.translator.transform import transform


class NoManagedPolicies:
    """The real loader lists them from IAM."""

    def load(self) -> dict[str, str]:
        return {}


template, parameters = json.load(sys.stdin)
os.environ["AWS_DEFAULT_REGION"] = parameters["AWS::Region"]
json.dump(transform(template, parameters, NoManagedPolicies()), sys.stdout)
