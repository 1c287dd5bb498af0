// @ts-check
// Prints what CDK's data says of each resource type, for schemas.py.
const { loadAwsServiceSpecSync } = require("@aws-cdk/aws-service-spec");

/**
 * @typedef {object} Described
 * @property {Record<string, string>} replaces whether each property replaces the resource: yes, no or maybe
 * @property {boolean} stateful
 * @property {string[]} identifier
 * @property {string[]} ref what Ref gives, where that isn't the identifier
 * @property {string} arn
 */

/** @type {Record<string, Described>} */
const types = {};
for (const resource of loadAwsServiceSpecSync().all("resource")) {
  const properties = Object.entries(resource.properties);
  types[resource.cloudFormationType] = {
    replaces: Object.fromEntries(properties.map(([name, p]) => [name, p.causesReplacement ?? "no"])),
    stateful: resource.isStateful ?? false,
    identifier: resource.primaryIdentifier ?? [],
    ref: resource.cfnRefIdentifier ?? [],
    arn: resource.arnTemplate ?? "",
  };
}
console.log(JSON.stringify(types));
