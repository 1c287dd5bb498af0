package graph

import "testing"

func TestMentions(t *testing.T) {
	const layer, queue = "arn:aws:lambda:us-east-1:123456789012:layer:tools:1", "https://sqs.us-east-1.amazonaws.com/123456789012/jobs"
	for _, c := range []struct {
		text, physicalID string
		want             bool
	}{
		{layer, layer, true},
		{layer + "2", layer, false},
		{`{"layers": ["` + layer + `2", "` + layer + `"]}`, layer, true},
		{"arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:layer:tools:1", layer, true},
		{"arn:*:lambda:*:*:layer:tools:12", layer, false},
		{"arn:aws:lambda:eu-west-2:123456789012:layer:tools:1", layer, false},
		{"arn:aws:sqs:us-east-1:123456789012:jobs", queue, true},
		{"arn:*:sqs:*:*:jobs", queue, true},
		{"arn:aws:sqs:us-east-1:123456789012:jobs-2", queue, false},
		{"api", "api", true},
		{"arn:aws:lambda:us-east-1:123456789012:function:api:3", "api", true},
		{"arn:aws:lambda:us-east-1:123456789012:function:old-api", "api", false},
		{"The api of the shop", "api", false},
		{"subnet-0a1b2c3d4e5f60718, subnet-99", "subnet-99", true},
		{"#!/bin/sh\nmount fs-0a1b2c3d4e5f60718:/ /mnt", "fs-0a1b2c3d4e5f60718", true},
		{"logs.s3.amazonaws.com", "logs", true},
	} {
		if got := mentions(c.text, c.physicalID); got != c.want {
			t.Errorf("mentions(%q, %q) is %t", c.text, c.physicalID, got)
		}
	}
}
