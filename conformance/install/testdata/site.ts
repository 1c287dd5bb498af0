// Takes the place of bin/app.ts in a new project: a certificate for DOMAIN, used in another region of SITE_ACCOUNT.
import * as cdk from "aws-cdk-lib/core";
import * as acm from "aws-cdk-lib/aws-certificatemanager";
import * as ssm from "aws-cdk-lib/aws-ssm";
import { AppStack } from "../lib/app-stack";

const app = new cdk.App();
// The consumer comes first, since nothing in the app orders two accounts.
const site = new AppStack(app, "site", { env: { account: process.env.SITE_ACCOUNT, region: "us-west-2" } });
const certs = new AppStack(app, "certs", { env: { account: "123456789012", region: "us-east-1" } });

const certificate = new acm.Certificate(certs, "Cert", { domainName: process.env.DOMAIN ?? "www.example.com" });
new ssm.StringParameter(site, "Use", { stringValue: certificate.certificateArn });
