// Package objects reads what packaging has uploaded to S3.
package objects

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
)

// maxBytes is more than CloudFormation takes for a template.
const maxBytes = 4 << 20

// s3Host has the bucket, unless that is in the path, and the region, if it is spelt out.
var s3Host = regexp.MustCompile(`^(?:(.+)\.)?s3(?:[.-](?:dualstack\.)?([a-z]+-[a-z-]+-\d+))?\.amazonaws\.com(?:\.cn)?$`)

// address is where an object is. Region and Version may be "".
type address struct{ Bucket, Key, Region, Version string }

// parse reads an S3 URL, or one at a configured endpoint. It reports false for any other.
func parse(text, endpoint string) (address, bool) {
	u, err := url.Parse(text)
	if err != nil {
		return address{}, false
	}
	a := address{Key: strings.TrimPrefix(u.Path, "/"), Version: u.Query().Get("versionId")}
	switch host := s3Host.FindStringSubmatch(u.Host); {
	case u.Scheme == "s3":
		a.Bucket = u.Host
	case host != nil:
		a.Bucket, a.Region = host[1], host[2]
	case endpoint == "" || !strings.HasPrefix(text, strings.TrimSuffix(endpoint, "/")+"/"):
		return address{}, false
	}
	if a.Bucket == "" {
		a.Bucket, a.Key, _ = strings.Cut(a.Key, "/")
	}
	return a, a.Bucket != "" && a.Key != ""
}

// Get returns the object at a URL, or nil if that isn't S3's. It only ever calls S3, whatever host the URL names.
// The region is for a URL that has none.
func Get(ctx context.Context, cfg aws.Config, location, region string) ([]byte, error) {
	client := s3.NewFromConfig(cfg)
	a, ok := parse(location, aws.ToString(client.Options().BaseEndpoint))
	if !ok {
		return nil, nil
	}
	input := &s3.GetObjectInput{Bucket: &a.Bucket, Key: &a.Key}
	if a.Version != "" {
		input.VersionId = &a.Version
	}
	out, err := client.GetObject(ctx, input, func(o *s3.Options) { o.Region = cmp.Or(a.Region, region, o.Region) })
	if err != nil {
		return nil, awsclient.Explain(err, "reading "+a.Key+" in the bucket "+a.Bucket, "allow s3:GetObject on it")
	}
	defer func() { _ = out.Body.Close() }()
	return io.ReadAll(io.LimitReader(out.Body, maxBytes))
}
