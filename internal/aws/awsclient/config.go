// Package awsclient is the one place for SDK configuration: deadlines, retries,
// pacing, and what the SDK's errors mean to us.
package awsclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
)

const attemptTimeout = 10 * time.Second

// Load reads the standard AWS environment and applies [Tune].
func Load(ctx context.Context, options ...func(*config.LoadOptions) error) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return aws.Config{}, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	return Tune(cfg), nil
}

// LoadInLambda is [Load] for a handler, whose cold start matters.
func LoadInLambda(ctx context.Context) (aws.Config, error) {
	cfg, err := Load(ctx, config.WithHTTPClient(awshttp.NewBuildableClient()))
	if err != nil {
		return aws.Config{}, err
	}
	// Only now does the client show whether it has been given a CA bundle.
	if client, ok := cfg.HTTPClient.(boundedClient).HTTPClient.(*awshttp.BuildableClient); ok {
		cfg.HTTPClient = boundedClient{client.WithTransportOptions(parseRootsOnDemand)}
	}
	return cfg, nil
}

// Tune gives every call made with cfg a deadline, retries and pacing.
func Tune(cfg aws.Config) aws.Config {
	if cfg.HTTPClient == nil {
		cfg.HTTPClient = awshttp.NewBuildableClient()
	}
	cfg.HTTPClient = boundedClient{cfg.HTTPClient}
	cfg.Retryer = func() aws.Retryer { return newRetryer(&denials{}) }
	cfg.RetryMaxAttempts = 0
	cfg.Logger = logging.Nop{} // the SDK would write plain text between our JSON lines
	return cfg
}

// boundedClient turns a hung attempt into a connection error, which the SDK retries.
type boundedClient struct{ aws.HTTPClient }

func (c boundedClient) Do(req *http.Request) (*http.Response, error) {
	timeout := attemptTimeout
	if deadline, ok := req.Context().Deadline(); ok {
		timeout = min(timeout, max(time.Until(deadline)/2, time.Second))
	}
	ctx, cancel := context.WithTimeout(req.Context(), timeout)
	defer cancel()
	resp, err := c.HTTPClient.Do(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer func(body io.Closer) { _ = body.Close() }(resp.Body)
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// PerRegion returns a function that builds one client for each region, on first
// use. The region "" is cfg's own, whose client is built at once.
func PerRegion[C any](cfg aws.Config, build func(aws.Config) C) func(region string) C {
	var mu sync.Mutex
	clients := map[string]C{cfg.Region: build(cfg)}
	return func(region string) C {
		regional := cfg
		if region != "" {
			regional.Region = region
		}
		mu.Lock()
		defer mu.Unlock()
		client, ok := clients[regional.Region]
		if !ok {
			client = build(regional)
			clients[regional.Region] = client
		}
		return client
	}
}
