Parameters: {Rev: {Type: String}}
Resources:
  Fn:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-fn
      Role: arn:aws:iam::123456789012:role/r
      Runtime: python3.13
      Handler: index.handler
      Code: {ZipFile: !Sub "# ${Rev}"}
  Version:
    Type: Custom::LambdaVersion
    Properties:
      ServiceToken: !ImportValue cfnhandlers-VersionPublisher
      FunctionName: !Ref Fn
      Trigger: !Ref Rev
      KeepVersions: 1
Outputs:
  Arn: {Value: !Ref Version}
  V1: {Value: !Sub "${Fn.Arn}:1", Export: {Name: !Sub "${AWS::StackName}-v1"}}
