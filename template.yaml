AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: cfnhandlers, providers for CloudFormation custom resources. Deploy one stack per region.

# Whoever can deploy a stack in this account can drive these roles, so the
# parameters say what they may touch. See docs/security.md.
Parameters:
  Architecture:
    Type: String
    Default: arm64
    AllowedValues: [arm64, x86_64]
    Description: Must be the one given to sam build, which "make deploy" sees to.
  ParameterPrefixes:
    Type: CommaDelimitedList
    Default: /cdk/exports/
    AllowedPattern: '^/([\w.-]+/)*$'
    ConstraintDescription: must be paths that start and end with a slash
    Description: SSM paths under which exports may be written and read, in any region.
  FunctionNames:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^[\w*-]*$'
    ConstraintDescription: must be names, not ARNs
    Description: Functions whose versions may be published and pruned, in any region. * is a wildcard.
  KmsKeyArns:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:[\w-]+:kms:[\w*-]+:\d{12}:key/[\w*-]+)?$'
    ConstraintDescription: must be ARNs of keys, not of aliases
    Description: Customer keys that encrypt the environment variables or the code of those functions.
  ClusterNames:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^[\w*-]*$'
    ConstraintDescription: must be names, not ARNs
    Description: EKS clusters of this region whose Fargate profiles may be managed. * is a wildcard.
  PodExecutionRoleArns:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:[\w-]+:iam::\d{12}:role/[\w+=.@/*-]+)?$'
    ConstraintDescription: must be ARNs of roles
    Description: Roles that Fargate profiles may run pods with.
  AssumableRoleArns:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:[\w-]+:iam::\d{12}:role/[\w+=.@/*-]+)?$'
    ConstraintDescription: must be ARNs of roles
    Description: Roles that a Fargate profile's AssumeRoleArn may name.
  EnableExportWriter: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  EnableExportReader: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  EnableFargateProfile: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  EnableVersionPublisher: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  EnableVersionMacro: {Type: String, Default: "true", AllowedValues: ["true", "false"]}
  OnInUse:
    Type: String
    Default: Fail
    AllowedValues: [Fail, Warn]
    Description: What a writer without onInUse does when an export that is in use would change or go.
  PermissionsBoundaryArn:
    Type: String
    Default: ""
    AllowedPattern: '^(arn:[\w-]+:iam::(\d{12}|aws):policy/.+)?$'
    ConstraintDescription: must be the ARN of a managed policy
    Description: A permissions boundary for the functions' roles.
  LogLevel:
    Type: String
    Default: info
    AllowedValues: [debug, info, warn, error]
  LogRetentionDays:
    Type: Number
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]

Conditions:
  WithExportWriter: !Equals [!Ref EnableExportWriter, "true"]
  WithExportReader: !Equals [!Ref EnableExportReader, "true"]
  WithFargateProfile: !Equals [!Ref EnableFargateProfile, "true"]
  WithVersionPublisher: !Equals [!Ref EnableVersionPublisher, "true"]
  # What the macro writes needs the publisher's token.
  WithVersionMacro: !And [!Condition WithVersionPublisher, !Equals [!Ref EnableVersionMacro, "true"]]
  HasFunctions: !Not [!Equals [!Join ["", !Ref FunctionNames], ""]]
  HasKeys: !Not [!Equals [!Join ["", !Ref KmsKeyArns], ""]]
  HasClusters: !Not [!Equals [!Join ["", !Ref ClusterNames], ""]]
  HasPodRoles: !Not [!Equals [!Join ["", !Ref PodExecutionRoleArns], ""]]
  HasAssumableRoles: !Not [!Equals [!Join ["", !Ref AssumableRoleArns], ""]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryArn, ""]]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 256
    Timeout: 900
    EventInvokeConfig:
      # CloudFormation gives up after an hour; Lambda would keep trying for six.
      MaximumEventAgeInSeconds: 3600
    Environment:
      Variables:
        LOG_LEVEL: !Ref LogLevel
        # Empty means AWS. "sam local invoke --env-vars" can set only what is declared.
        AWS_ENDPOINT_URL: ""

# A function's ARN is its service token, which no resource that uses it can
# ever change. So never rename a function, its logical id or its export.
#
# Fn::Join turns a list of names into a list of ARNs, but takes only a literal
# delimiter. Those ARNs have * for the partition and the account, and a
# condition puts the account back.
Resources:
  ExportWriter:
    Type: AWS::Serverless::Function
    Condition: WithExportWriter
    Metadata: {BuildMethod: go1.x}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ExportWriter
      Description: Provider of Custom::CrossRegionExportWriter
      CodeUri: handlers/exportwriter
      Role: !GetAtt ExportWriterRole.Arn
      Environment:
        Variables: {ON_IN_USE: !Ref OnInUse}

  ExportWriterLogs:
    Type: AWS::Logs::LogGroup
    Condition: WithExportWriter
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-ExportWriter
      RetentionInDays: !Ref LogRetentionDays

  ExportWriterRole:
    Type: AWS::IAM::Role
    Condition: WithExportWriter
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: Handler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents] # Lambda writes the log with this role
                Resource: !GetAtt ExportWriterLogs.Arn
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-ExportWriter
              - Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:DescribeStackEvents]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:GetTemplate]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/*
              - Effect: Allow
                Action:
                  - ssm:PutParameter
                  - ssm:GetParameters
                  - ssm:ListTagsForResource
                  - ssm:AddTagsToResource
                  - ssm:RemoveTagsFromResource
                  - ssm:DeleteParameters
                Resource: !Split
                  - ","
                  - !Sub ["arn:*:ssm:*:*:parameter${Paths}*", {Paths: !Join ["*,arn:*:ssm:*:*:parameter", !Ref ParameterPrefixes]}]
                Condition: {StringEqualsIfExists: {"aws:ResourceAccount": !Ref AWS::AccountId}}

  ExportReader:
    Type: AWS::Serverless::Function
    Condition: WithExportReader
    Metadata: {BuildMethod: go1.x}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ExportReader
      Description: Provider of Custom::CrossRegionExportReader
      CodeUri: handlers/exportreader
      Role: !GetAtt ExportReaderRole.Arn

  ExportReaderLogs:
    Type: AWS::Logs::LogGroup
    Condition: WithExportReader
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-ExportReader
      RetentionInDays: !Ref LogRetentionDays

  ExportReaderRole:
    Type: AWS::IAM::Role
    Condition: WithExportReader
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: Handler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents] # Lambda writes the log with this role
                Resource: !GetAtt ExportReaderLogs.Arn
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-ExportReader
              - Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:DescribeStackEvents]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:GetTemplate]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:*:${AWS::AccountId}:stack/*
              - Effect: Allow
                Action:
                  - ssm:GetParameters
                  - ssm:ListTagsForResource
                  - ssm:AddTagsToResource
                  - ssm:RemoveTagsFromResource
                  - ssm:DeleteParameters
                Resource: !Split
                  - ","
                  - !Sub ["arn:*:ssm:*:*:parameter${Paths}*", {Paths: !Join ["*,arn:*:ssm:*:*:parameter", !Ref ParameterPrefixes]}]
                Condition: {StringEqualsIfExists: {"aws:ResourceAccount": !Ref AWS::AccountId}}

  FargateProfile:
    Type: AWS::Serverless::Function
    Condition: WithFargateProfile
    Metadata: {BuildMethod: go1.x}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-FargateProfile
      Description: Provider of Custom::AWSCDK-EKS-FargateProfile
      CodeUri: handlers/fargateprofile
      Role: !GetAtt FargateProfileRole.Arn

  FargateProfileLogs:
    Type: AWS::Logs::LogGroup
    Condition: WithFargateProfile
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-FargateProfile
      RetentionInDays: !Ref LogRetentionDays

  FargateProfileRole:
    Type: AWS::IAM::Role
    Condition: WithFargateProfile
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: Handler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents] # Lambda writes the log with this role
                Resource: !GetAtt FargateProfileLogs.Arn
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-FargateProfile
              - Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:DescribeStackEvents]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - !If
                - HasClusters
                - Effect: Allow
                  Action:
                    - eks:DescribeCluster
                    - eks:ListFargateProfiles
                    - eks:CreateFargateProfile
                    - eks:DescribeFargateProfile
                    - eks:DeleteFargateProfile
                    - eks:TagResource
                    - eks:UntagResource
                  # Tags given at creation are checked against the cluster, later ones against the profile.
                  Resource: !Split
                    - ","
                    - !Sub
                      - arn:*:eks:*:*:cluster/${Clusters},arn:*:eks:*:*:fargateprofile/${Profiles}/*
                      - Clusters: !Join [",arn:*:eks:*:*:cluster/", !Ref ClusterNames]
                        Profiles: !Join ["/*,arn:*:eks:*:*:fargateprofile/", !Ref ClusterNames]
                  Condition:
                    StringEqualsIfExists: {"aws:ResourceAccount": !Ref AWS::AccountId}
                    StringEquals: {"aws:RequestedRegion": !Ref AWS::Region}
                - !Ref AWS::NoValue
              - !If
                - HasClusters
                - Effect: Allow
                  Action: [ec2:DescribeSubnets, ec2:DescribeRouteTables] # EKS looks up subnets as the caller
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - HasClusters
                - Effect: Allow
                  Action: [iam:GetRole, iam:CreateServiceLinkedRole] # EKS makes its own role for an account's first profile
                  Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*AWSServiceRoleForAmazonEKSForFargate
                - !Ref AWS::NoValue
              - !If
                - HasPodRoles
                - Effect: Allow
                  Action: [iam:GetRole, iam:PassRole] # EKS checks both when it creates a profile
                  Resource: !Ref PodExecutionRoleArns
                  # AWS doesn't say which of EKS's service names it checks.
                  Condition: {StringLikeIfExists: {"iam:PassedToService": "eks*"}}
                - !Ref AWS::NoValue
              - !If
                - HasAssumableRoles
                - Effect: Allow
                  Action: sts:AssumeRole
                  Resource: !Ref AssumableRoleArns
                - !Ref AWS::NoValue

  VersionPublisher:
    Type: AWS::Serverless::Function
    Condition: WithVersionPublisher
    Metadata: {BuildMethod: go1.x}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-VersionPublisher
      Description: Provider of Custom::LambdaVersion
      CodeUri: handlers/versionpublisher
      Role: !GetAtt VersionPublisherRole.Arn

  VersionPublisherLogs:
    Type: AWS::Logs::LogGroup
    Condition: WithVersionPublisher
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-VersionPublisher
      RetentionInDays: !Ref LogRetentionDays

  VersionPublisherRole:
    Type: AWS::IAM::Role
    Condition: WithVersionPublisher
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: Handler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents] # Lambda writes the log with this role
                Resource: !GetAtt VersionPublisherLogs.Arn
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !Sub arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-VersionPublisher
              - Effect: Allow
                Action: [cloudformation:DescribeStacks, cloudformation:DescribeStackEvents, cloudformation:GetTemplate]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - !If
                - HasFunctions
                - Effect: Allow
                  Action:
                    - lambda:GetFunction
                    - lambda:PublishVersion
                    - lambda:ListVersionsByFunction
                    - lambda:ListAliases
                    - lambda:ListProvisionedConcurrencyConfigs
                  Resource: !Split
                    - ","
                    - !Sub ["arn:*:lambda:*:*:function:${Names}", {Names: !Join [",arn:*:lambda:*:*:function:", !Ref FunctionNames]}]
                  Condition: {StringEqualsIfExists: {"aws:ResourceAccount": !Ref AWS::AccountId}}
                - !Ref AWS::NoValue
              - !If
                - HasFunctions
                - Effect: Allow
                  Action: [lambda:GetFunction, lambda:GetPolicy, lambda:DeleteFunction]
                  # Versions only. On the bare name, DeleteFunction would delete the function.
                  Resource: !Split
                    - ","
                    - !Sub ["arn:*:lambda:*:*:function:${Names}:*", {Names: !Join [":*,arn:*:lambda:*:*:function:", !Ref FunctionNames]}]
                  Condition: {StringEqualsIfExists: {"aws:ResourceAccount": !Ref AWS::AccountId}}
                - !Ref AWS::NoValue
              - !If
                - HasFunctions
                - Effect: Allow
                  Action: lambda:ListEventSourceMappings
                  Resource: "*"
                - !Ref AWS::NoValue
              - !If
                - HasKeys
                - Effect: Allow
                  Action: kms:Decrypt # Lambda shows encrypted variables only to a caller who may decrypt them
                  Resource: !Ref KmsKeyArns
                - !Ref AWS::NoValue

  VersionMacro:
    Type: AWS::Serverless::Function
    Condition: WithVersionMacro
    Metadata: {BuildMethod: go1.x}
    Properties:
      FunctionName: !Sub ${AWS::StackName}-VersionMacro
      Description: Macro that turns AWS::Lambda::Version into Custom::LambdaVersion
      CodeUri: handlers/versionmacro
      Role: !GetAtt VersionMacroRole.Arn
      Timeout: 30

  VersionMacroLogs:
    Type: AWS::Logs::LogGroup
    Condition: WithVersionMacro
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-VersionMacro
      RetentionInDays: !Ref LogRetentionDays

  VersionMacroRole:
    Type: AWS::IAM::Role
    Condition: WithVersionMacro
    Properties:
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundaryArn, !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      Policies:
        - PolicyName: Handler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents] # Lambda writes the log with this role
                Resource: !GetAtt VersionMacroLogs.Arn

  # The function finds the publisher's export from this name.
  VersionMacroName:
    Type: AWS::CloudFormation::Macro
    Condition: WithVersionMacro
    Properties:
      Name: !Sub ${AWS::StackName}-Versions
      Description: Publishes a Lambda version whenever its function changes. List it last under Transform.
      FunctionName: !GetAtt VersionMacro.Arn

Outputs:
  ExportWriter:
    Condition: WithExportWriter
    Value: !GetAtt ExportWriter.Arn
    Export: {Name: !Sub "${AWS::StackName}-ExportWriter"}
  ExportReader:
    Condition: WithExportReader
    Value: !GetAtt ExportReader.Arn
    Export: {Name: !Sub "${AWS::StackName}-ExportReader"}
  FargateProfile:
    Condition: WithFargateProfile
    Value: !GetAtt FargateProfile.Arn
    Export: {Name: !Sub "${AWS::StackName}-FargateProfile"}
  VersionPublisher:
    Condition: WithVersionPublisher
    Value: !GetAtt VersionPublisher.Arn
    Export: {Name: !Sub "${AWS::StackName}-VersionPublisher"}
