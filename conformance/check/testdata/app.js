// @ts-check
// Small apps with one producer and one consumer. Usage: app.js STORY ARGUMENT
process.env.CDK_VALIDATION = "false";
const cdk = require("aws-cdk-lib");

const app = new cdk.App();

/** @type {(id: string, region: string) => cdk.Stack} */
const stack = (id, region) => new cdk.Stack(app, id, { env: { account: "123456789012", region }, crossRegionReferences: true });

/** @type {(consumer: cdk.Stack, id: string, value: string) => void} */
const use = (consumer, id, value) => void new cdk.aws_ssm.CfnParameter(consumer, id, { type: "String", value });

const code = { runtime: cdk.aws_lambda.Runtime.NODEJS_22_X, handler: "index.handler", code: cdk.aws_lambda.Code.fromInline("exports.handler = () => 1") };

/** @type {Record<string, (argument: string) => void>} */
const stories = {
  topics(count) {
    const [producer, consumer] = [stack("certs", "us-east-1"), stack("site", "eu-west-2")];
    for (let i = 0; i < Number(count); i++) {
      use(consumer, `Use${i}`, new cdk.aws_sns.Topic(producer, `Topic${i}`).topicArn);
    }
  },
  lookup(name) {
    const value = cdk.aws_ssm.StringParameter.valueForStringParameter(stack("certs", "us-east-1"), name);
    use(stack("site", "eu-west-2"), "Use", value);
  },
  firewall(name) {
    const visibilityConfig = { cloudWatchMetricsEnabled: false, metricName: "m", sampledRequestsEnabled: false };
    const acl = new cdk.aws_wafv2.CfnWebACL(stack("waf", "us-east-1"), "Acl", { name, scope: "CLOUDFRONT", defaultAction: { allow: {} }, visibilityConfig });
    use(stack("site", "eu-west-2"), "Use", acl.attrArn);
  },
  firewallAndMore(name) {
    stories.firewall(name);
    const acl = /** @type {cdk.aws_wafv2.CfnWebACL} */ (app.node.findChild("waf").node.findChild("Acl"));
    new cdk.CfnOutput(app.node.findChild("site"), "AclId", { value: acl.attrId });
  },
  alias(id) {
    const api = stack("api", "us-east-1");
    const alias = new cdk.aws_lambda.Alias(api, id, { aliasName: "live", version: new cdk.aws_lambda.Function(api, "Fn", code).currentVersion });
    use(stack("jobs", "us-east-1"), "Use", alias.functionArn);
  },
  table(home) {
    const [data, api] = [stack("data", "us-east-1"), stack("api", "us-east-1")];
    new cdk.aws_sns.Topic(data, "Alerts");
    const partitionKey = { name: "id", type: cdk.aws_dynamodb.AttributeType.STRING };
    use(api, "Use", new cdk.aws_dynamodb.Table(home === "data" ? data : api, "Orders", { partitionKey, removalPolicy: cdk.RemovalPolicy.DESTROY }).tableName);
  },
  edge(state) {
    const [site, cloudfront] = [stack("site", "eu-west-2"), cdk.aws_cloudfront];
    const eventType = cloudfront.LambdaEdgeEventType.VIEWER_REQUEST;
    const edgeLambdas = state === "with" ? [{ eventType, functionVersion: new cloudfront.experimental.EdgeFunction(site, "Edge", code).currentVersion }] : [];
    new cloudfront.Distribution(site, "Cdn", { defaultBehavior: { origin: new cdk.aws_cloudfront_origins.HttpOrigin("example.com"), edgeLambdas } });
  },
  strength(strength) {
    app.node.setContext("@aws-cdk/core:defaultCrossStackReferences", strength);
    const vpc = new cdk.aws_ec2.CfnVPC(stack("net", "us-east-1"), "Vpc", { cidrBlock: "10.0.0.0/16" });
    new cdk.aws_elasticloadbalancingv2.CfnTargetGroup(stack("svc", "us-east-1"), "Targets", { vpcId: vpc.ref, port: 80, protocol: "HTTP" });
  },
};

stories[process.argv[2]](process.argv[3]);
app.synth();
