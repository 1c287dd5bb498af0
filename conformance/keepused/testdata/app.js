// @ts-check
// A CDK app whose producer, in us-east-1, shares things with consumers. Usage: node app.js JSON

/**
 * What the producer has. main_test.go describes the fields.
 * @typedef {object} Options
 * @property {string} library
 * @property {Record<string, string>} consumers
 * @property {boolean} [nested]
 * @property {boolean} [fails]
 * @property {number} [queues]
 * @property {string} [certificateId]
 * @property {string} [domain]
 * @property {string} [webAcl]
 * @property {string} [layer]
 * @property {boolean} [alias]
 * @property {string} [code]
 * @property {string} [edgeFunctionCode]
 * @property {string} [functionId]
 * @property {string} [functionName]
 * @property {boolean} [zone]
 */

/** @type {Options} */
const options = JSON.parse(process.argv[2]);
/** @type {typeof import("aws-cdk-lib")} */
const cdk = require(options.library);
const { aws_cloudfront: cloudfront, aws_lambda: lambda } = cdk;

/** @typedef {import("constructs").Construct} Scope */

const app = new cdk.App();
const root = options.nested ? new cdk.Stage(app, "Prod") : app;

/**
 * @param {string} id
 * @param {string} region
 */
function newStack(id, region) {
  const stack = new cdk.Stack(root, id, { env: { account: "123456789012", region }, crossRegionReferences: true });
  new cdk.aws_sns.Topic(stack, "Own");
  return options.nested ? new cdk.NestedStack(stack, "Part") : stack;
}

const producer = newStack("producer", "us-east-1");
const consumers = Object.entries(options.consumers).map(([id, region]) => newStack(id, region));

/**
 * @param {string} id
 * @param {string} value
 */
function share(id, value) {
  for (const consumer of consumers) {
    new cdk.aws_ssm.CfnParameter(consumer, id, { type: "String", value });
  }
}

/** @param {string} code */
function source(code) {
  return { runtime: lambda.Runtime.PYTHON_3_11, handler: "index.handler", code: lambda.Code.fromInline(code) };
}

function queues() {
  const count = options.queues ?? 0;
  for (let n = 1; n <= count; n++) {
    const queue = new cdk.aws_sqs.Queue(producer, `Queue${n}x`);
    share(`Use${n}`, queue.queueArn);
  }
}

/** @param {string} domainName */
function site(domainName) {
  const certificate = new cdk.aws_certificatemanager.Certificate(producer, options.certificateId ?? "Cert", { domainName });
  const visibilityConfig = { cloudWatchMetricsEnabled: false, metricName: "acl", sampledRequestsEnabled: false };
  const acl = options.webAcl
    ? new cdk.aws_wafv2.CfnWebACL(producer, "Acl", { name: options.webAcl, scope: "CLOUDFRONT", defaultAction: { allow: {} }, visibilityConfig })
    : undefined;
  const { functionId = "Rewriter", functionName = "rewriter" } = options;
  const rewriter = options.code ? new lambda.Function(producer, functionId, { ...source(options.code), functionName }) : undefined;
  for (const consumer of consumers) {
    const edgeLambdas = rewriter && [{ functionVersion: rewriter.currentVersion, eventType: cloudfront.LambdaEdgeEventType.VIEWER_REQUEST }];
    const defaultBehavior = { origin: new cdk.aws_cloudfront_origins.HttpOrigin("origin.example.com"), edgeLambdas };
    new cloudfront.Distribution(consumer, "Site", { certificate, domainNames: [domainName], webAclId: acl?.attrArn, defaultBehavior });
  }
}

/** @param {string} s3Key */
function layer(s3Key) {
  const shared = new lambda.CfnLayerVersion(producer, "Layer", { content: { s3Bucket: "layers", s3Key } });
  for (const consumer of consumers) {
    const layers = [lambda.LayerVersion.fromLayerVersionArn(consumer, "Layer", shared.ref)];
    const api = new lambda.Function(consumer, "Api", { ...source("pass"), functionName: "api", layers });
    if (options.alias) api.addAlias("live");
  }
}

/** @param {string} code */
function edgeFunction(code) {
  const { functionId = "Edge", functionName = "edge" } = options;
  const edge = new cloudfront.experimental.EdgeFunction(consumers[0], functionId, { ...source(code), functionName, stackId: "edge" });
  new cdk.CfnOutput(consumers[0], "EdgeVersion", { value: edge.edgeArn });
}

function zone() {
  const { attrNameServers: resourceRecords } = new cdk.aws_route53.CfnHostedZone(producer, "Zone", { name: "shop.example.com" });
  for (const scope of [producer, ...consumers]) {
    new cdk.aws_route53.CfnRecordSet(scope, "Delegation", { hostedZoneId: "Z1", name: "shop.example.com", type: "NS", resourceRecords });
  }
}

queues();
if (options.domain) site(options.domain);
if (options.layer) layer(options.layer);
if (options.zone) zone();
if (options.edgeFunctionCode) edgeFunction(options.edgeFunctionCode);
if (options.fails) {
  new cdk.CfnResource(consumers[0], "Failure", { type: "Test::Failure" }).node.addDependency(consumers[0].node.findChild("Site"));
}
app.synth();
