"""Prints internal/cfn/schema/types.txt from the resource schemas that cfn-lint ships.

Standard input is the output of properties.js. Where CDK's data disagrees with
the schema, because either is older, the property sometimes replaces.
"""

import json
import re
import sys
from dataclasses import dataclass, field
from typing import Any

from cfnlint.data import AdditionalSpecs
from cfnlint.helpers import load_resource
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER as schemas

REGION = "us-east-1"
Schema = dict[str, Any]

# cfn-lint strips a schema's handlers, which would tell whether Cloud Control supports the type. A type from
# before the registry still shows: its schema is a stub, with none of these keys and a made-up Id.
REGISTRY_KEYS = {
    "$schema", "additionalIdentifiers", "documentationUrl", "propertyTransform",
    "replacementStrategy", "sourceUrl", "taggable", "tagging",
}
# These lack a handler too, though their schemas don't show it.
ALSO_WITHOUT_HANDLERS = {
    "AWS::AppSync::ApiKey", "AWS::CDK::Metadata", "AWS::FSx::StorageVirtualMachine", "AWS::FSx::Volume",
    "AWS::IAM::Policy", "AWS::ManagedBlockchain::Member", "AWS::ManagedBlockchain::Node", "AWS::Pinpoint::Campaign",
    "AWS::Pinpoint::Segment", "AWS::SNS::TopicPolicy", "AWS::SQS::QueuePolicy", "AWS::ServiceDiscovery::Instance",
}

# Names that neither an identifier nor an ARN shows, from each service's API reference: the properties
# that make up the name, and those within which it is unique, which may be left out.
NAMES: dict[str, tuple[list[str], list[str]]] = {
    "AWS::AppSync::DataSource": (["ApiId", "Name"], []),
    "AWS::AppSync::Resolver": (["ApiId", "TypeName", "FieldName"], []),
    "AWS::Batch::JobDefinition": ([], []),  # a second one is another revision
    "AWS::CodeArtifact::Repository": (["DomainName", "RepositoryName"], ["DomainOwner"]),
    "AWS::CodeCommit::Repository": (["RepositoryName"], []),
    "AWS::DocDB::DBCluster": (["DBClusterIdentifier"], []),
    "AWS::EC2::LaunchTemplate": (["LaunchTemplateName"], []),
    "AWS::EC2::Route": (["RouteTableId"], ["DestinationCidrBlock", "DestinationIpv6CidrBlock", "DestinationPrefixListId"]),
    "AWS::EC2::SecurityGroup": (["GroupName"], ["VpcId"]),
    "AWS::EC2::Subnet": (["VpcId", "CidrBlock"], []),
    "AWS::EC2::SubnetRouteTableAssociation": (["SubnetId"], []),
    "AWS::ECS::Service": (["ServiceName"], ["Cluster"]),
    "AWS::EKS::FargateProfile": (["ClusterName", "FargateProfileName"], []),
    "AWS::EKS::Nodegroup": (["ClusterName", "NodegroupName"], []),
    "AWS::ElasticLoadBalancingV2::Listener": (["LoadBalancerArn", "Port"], []),
    "AWS::ElasticLoadBalancingV2::ListenerRule": (["ListenerArn", "Priority"], []),
    "AWS::ElasticLoadBalancingV2::LoadBalancer": (["Name"], []),
    "AWS::ElasticLoadBalancingV2::TargetGroup": (["Name"], []),
    "AWS::Elasticsearch::Domain": (["DomainName"], []),
    "AWS::Events::Rule": (["Name"], ["EventBusName"]),
    "AWS::IAM::Policy": ([], []),  # it lives in its roles, users and groups
    "AWS::Lambda::Alias": (["FunctionName", "Name"], []),
    "AWS::Lambda::Url": (["TargetFunctionArn"], ["Qualifier"]),
    "AWS::MSK::Cluster": (["ClusterName"], []),
    "AWS::Route53::RecordSet": (["Name", "Type"], ["HostedZoneId", "HostedZoneName", "SetIdentifier"]),
    "AWS::SQS::Queue": (["QueueName"], []),
    "AWS::SecretsManager::Secret": (["Name"], []),
    "AWS::WAFv2::IPSet": (["Name", "Scope"], []),
    "AWS::WAFv2::RuleGroup": (["Name", "Scope"], []),
    "AWS::WAFv2::WebACL": (["Name", "Scope"], []),
}


@dataclass
class Cdk:
    """One entry of properties.js."""

    replaces: dict[str, str] = field(default_factory=dict)
    stateful: bool = False
    identifier: list[str] = field(default_factory=list)
    ref: list[str] = field(default_factory=list)
    arn: str = ""


def paths(schema: Schema, key: str) -> list[list[str]]:
    return [p.removeprefix("/properties/").split("/") for p in schema.get(key, [])]


def dotted(schema: Schema, key: str) -> list[str]:
    return [".".join(path) for path in paths(schema, key)]


def replacing(schema: Schema) -> set[str]:
    words = set()
    for key, mark in [("createOnlyProperties", ""), ("conditionalCreateOnlyProperties", "?")]:
        for path in paths(schema, key):
            # A change within a list may or may not be to the part that replaces.
            words.add("?" + ".".join(path[: path.index("*")]) if "*" in path else mark + ".".join(path))
    return words


def doubt_disagreements(words: set[str], cdk: dict[str, str]) -> None:
    listed = {word.lstrip("?").split(".")[0] for word in words}
    for name, replaces in cdk.items():
        if replaces == "no" and name in words or replaces != "no" and name not in listed:
            words.discard(name)
            words.add("?" + name)


def list_attributes(schema: Schema) -> set[str]:
    top_level = [path[0] for path in paths(schema, "readOnlyProperties") if len(path) == 1]
    return {"[]" + name for name in top_level if schema["properties"].get(name, {}).get("type") == "array"}


def primary_identifier(schema: Schema, cdk: Cdk) -> list[str]:
    """Cloud Control's identifier, which is empty for a type that it lacks."""
    identifier = dotted(schema, "primaryIdentifier")
    if schema["typeName"] in ALSO_WITHOUT_HANDLERS:
        return []
    if REGISTRY_KEYS & set(schema) or identifier != ["Id"]:
        return identifier
    # CDK's data is newer. Where it has a real identifier for a stub, the type has joined the registry since.
    return [] if cdk.identifier == ["Id"] else cdk.identifier


def settable(schema: Schema) -> set[str]:
    return set(schema.get("properties", {})) - set(dotted(schema, "readOnlyProperties"))


def physical_id(schema: Schema, cdk: Cdk) -> list[str]:
    """What the physical id is made of, where that may be something else than the primary identifier."""
    identifier = primary_identifier(schema, cdk)
    generated = [part for part in identifier if part not in settable(schema)]
    parts = cdk.ref or (generated if len(generated) == 1 else identifier)
    return parts if identifier and parts != identifier else []


def chosen_name(schema: Schema, cdk: Cdk) -> tuple[list[str], list[str]]:
    if schema["typeName"] in NAMES:
        return NAMES[schema["typeName"]]
    for identifier in [dotted(schema, "primaryIdentifier"), cdk.identifier]:
        if identifier and settable(schema).issuperset(identifier):
            return identifier, []
    # An ARN that varies in nothing but a name shows that the name is unique.
    variables = [v for v in re.findall(r"\$\{(\w+)}", cdk.arn) if v not in ("Partition", "Region", "Account")]
    if len(variables) == 1 and variables[0].removesuffix("WithPath").endswith("Name"):
        for name in [schema["typeName"].split("::")[-1] + "Name", variables[0], "Name"]:
            if name in settable(schema):
                return [name], []
    return [], []


def facts(schema: Schema, cdk: Cdk, stateful: bool) -> list[str]:
    name, scope = chosen_name(schema, cdk)
    lists = {"name": name, "scope": scope, "id": primary_identifier(schema, cdk), "physical": physical_id(schema, cdk)}
    flags = {"stateful": stateful or cdk.stateful, "deletes-first": schema.get("replacementStrategy") == "delete_then_create"}
    return [f"{key}={'|'.join(parts)}" for key, parts in lists.items() if parts] + ["+" + flag for flag in flags if flags[flag]]


def main() -> None:
    described = {name: Cdk(**entry) for name, entry in json.load(sys.stdin).items()}
    stateful = load_resource(AdditionalSpecs, "StatefulResources.json")["ResourceTypes"]
    for name in sorted(schemas.get_resource_types(REGION)):
        if name.startswith("AWS::"):
            schema, cdk = schemas.get_resource_schema(REGION, name).schema, described.get(name, Cdk())
            words = replacing(schema)
            doubt_disagreements(words, cdk.replaces)
            print(name, *sorted(words | list_attributes(schema)), *facts(schema, cdk, name in stateful))


main()
