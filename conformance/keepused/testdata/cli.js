// @ts-check
// A CDK app for the stories about the CDK CLI's own commands. Usage: node cli.js QUEUE-ID [FUNCTION-CODE]
// The consumer reads the queue, unless its id is "none". The stacks go wherever the CLI's credentials lead.

const cdk = require("aws-cdk-lib");

const [queueId, code] = process.argv.slice(2);
const app = new cdk.App();
const producer = new cdk.Stack(app, "producer");
new cdk.aws_sns.Topic(producer, "Own");

if (code) {
  const { Function, Runtime, Code } = cdk.aws_lambda;
  const source = { runtime: Runtime.PYTHON_3_11, handler: "index.handler", code: Code.fromInline(code) };
  new Function(producer, "Api", { ...source, functionName: "api" }).addAlias("live");
} else {
  const consumer = new cdk.Stack(app, "consumer");
  new cdk.aws_sns.Topic(consumer, "Own");
  if (queueId !== "none") {
    const { queueArn } = new cdk.aws_sqs.Queue(producer, queueId);
    new cdk.aws_ssm.CfnParameter(consumer, "Use", { type: "String", value: queueArn });
  }
}
app.synth();
