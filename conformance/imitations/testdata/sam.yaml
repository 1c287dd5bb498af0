Parameters:
  Release: {Type: String}
  Stage: {Type: String}
Conditions:
  Always: !Equals [a, a]
Globals:
  Function:
    Runtime: python3.13
    Handler: app.handler
    Environment: {Variables: {RELEASE: !Ref Release}}
Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Common:
    Type: AWS::Serverless::LayerVersion
    Properties: {ContentUri: "s3://code/common.zip", CompatibleRuntimes: [python3.13], PublishLambdaVersion: true}
  Tools:
    Type: AWS::Serverless::LayerVersion
    Condition: Always
    DependsOn: Jobs
    UpdateReplacePolicy: Retain
    Metadata: {BuildMethod: python3.13}
    Properties:
      ContentUri: {Bucket: code, Key: !Ref Release}
      LayerName: !Sub "tools-${Stage}-${AWS::Region}-${AWS::StackName}"
      Description: "Café <tools> 🧰"
      RetentionPolicy: delete
  Table:
    Type: AWS::Serverless::SimpleTable
    Properties: {PrimaryKey: {Name: sku, Type: Number}}
  Api:
    Type: AWS::Serverless::Function
    UpdateReplacePolicy: Retain
    Properties:
      CodeUri: {Bucket: code, Key: !Sub "${Release}.zip"}
      AutoPublishAlias: !Ref Stage
      MemorySize: 256
      Layers: [!Ref Common]
      SnapStart: {ApplyOn: PublishedVersions}
      FunctionUrlConfig: {AuthType: AWS_IAM}
      Policies: [{SQSPollerPolicy: {QueueName: !ImportValue shared-Name}}]
      Events:
        Get: {Type: Api, Properties: {Path: /, Method: get}}
        Put: {Type: HttpApi}
        Jobs: {Type: SQS, Properties: {Queue: !ImportValue shared-Jobs}}
        Alerts: {Type: SNS, Properties: {Topic: !ImportValue shared-Alerts}}
  Worker:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: s3://code/worker.zip?versionId=7
      AutoPublishAlias: live
      AutoPublishAliasAllProperties: true
      VersionDeletionPolicy: Delete
      Layers: [!Ref Common, !Ref Tools]
      Tags: {team: orders, cost: a}
      Tracing: Active
  Given:
    Type: AWS::Serverless::Function
    IgnoreGlobals: [Environment]
    Properties: {InlineCode: pass, AutoPublishAlias: live, AutoPublishCodeSha256: 0123456789abcdef}
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties: {DefinitionUri: "s3://code/flow.json", Policies: [{LambdaInvokePolicy: {FunctionName: !Ref Given}}]}
  Child:
    Type: AWS::Serverless::Application
    Properties: {Location: "https://s3.amazonaws.com/code/child.yaml"}
Outputs:
  Common: {Value: !Ref Common}
  Tools: {Value: !Sub "${Tools}"}
  Alias: {Value: !Sub "${Api.Alias}"}
  Version: {Value: !Ref Api.Version}
  Number: {Value: !GetAtt Worker.Version.Version}
  InText: {Value: !Sub "v${Given.Version.Version}"}
  Stage: {Value: !Ref ServerlessRestApi.Stage}
