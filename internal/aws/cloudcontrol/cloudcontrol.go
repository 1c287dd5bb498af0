// Package cloudcontrol finds and deletes resources of any type through AWS's Cloud Control API.
package cloudcontrol

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol/types"

	"github.com/cfnhandlers/cfnhandlers/internal/aws/awsclient"
)

const (
	// patience is how long a deletion is watched. AWS goes on with one that takes longer.
	patience    = 5 * time.Minute
	firstPoll   = 200 * time.Millisecond
	longestPoll = 5 * time.Second
)

// Resource is an address in Cloud Control.
type Resource struct{ Region, Type, Identifier string }

// Client reaches any region.
type Client struct {
	in func(region string) *cloudcontrol.Client
}

// New returns a client.
func New(cfg aws.Config) *Client {
	return &Client{awsclient.PerRegion(cfg, func(cfg aws.Config) *cloudcontrol.Client { return cloudcontrol.NewFromConfig(cfg) })}
}

// Presence is what is known of whether a resource exists.
type Presence int

// The answers.
const (
	// Unknown goes with an error.
	Unknown Presence = iota
	Present
	Gone
	// Unsupported means that Cloud Control lacks the type in that region.
	Unsupported
)

// Find asks whether a resource exists.
func (c *Client) Find(ctx context.Context, r Resource) (Presence, error) {
	_, err := c.in(r.Region).GetResource(ctx, &cloudcontrol.GetResourceInput{TypeName: &r.Type, Identifier: &r.Identifier})
	switch {
	case err == nil:
		return Present, nil
	case awsclient.Is(err, "ResourceNotFoundException"):
		return Gone, nil
	case isUnsupported(err):
		return Unsupported, nil
	default:
		return Unknown, explain(err, "looking for "+r.Identifier, "GetResource")
	}
}

// The ways in which a deletion may end, short of failing.
var (
	ErrUnsupported = errors.New("Cloud Control lacks its type")
	ErrUnderWay    = errors.New("AWS is still deleting it")
	ErrReplicated  = errors.New("Lambda@Edge still has replicas of it")
)

// Delete deletes a resource and waits until it is gone. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, r Resource) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// Once the request may have left, the caller must learn of it, also after Ctrl-C.
	out, err := c.in(r.Region).DeleteResource(context.WithoutCancel(ctx), &cloudcontrol.DeleteResourceInput{TypeName: &r.Type, Identifier: &r.Identifier})
	switch {
	case awsclient.Is(err, "ResourceNotFoundException"):
		return nil
	case awsclient.Is(err, "ConcurrentOperationException"):
		return ErrUnderWay
	case isUnsupported(err):
		return ErrUnsupported
	case err != nil:
		return explain(err, "asking Cloud Control", "DeleteResource")
	}
	return c.await(ctx, r.Region, out.ProgressEvent)
}

func (c *Client) await(ctx context.Context, region string, event *types.ProgressEvent) error {
	deadline := time.Now().Add(patience)
	for pause := firstPoll; event != nil && isRunning(event); pause = min(2*pause, longestPoll) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		out, err := c.in(region).GetResourceRequestStatus(ctx, &cloudcontrol.GetResourceRequestStatusInput{RequestToken: event.RequestToken})
		switch {
		case err != nil && ctx.Err() == nil:
			return explain(err, "its deletion has begun; asking how that went", "GetResourceRequestStatus")
		case err != nil, time.Now().After(deadline):
			return ErrUnderWay
		}
		event = out.ProgressEvent
	}
	return outcome(event)
}

func isRunning(event *types.ProgressEvent) bool {
	return event.OperationStatus == types.OperationStatusPending || event.OperationStatus == types.OperationStatusInProgress
}

func outcome(event *types.ProgressEvent) error {
	switch {
	case event == nil:
		return errors.New("Cloud Control's answer says nothing of the deletion")
	case event.OperationStatus == types.OperationStatusSuccess, event.ErrorCode == types.HandlerErrorCodeNotFound:
		return nil
	case strings.Contains(aws.ToString(event.StatusMessage), "replicated function"):
		return ErrReplicated
	default:
		return fmt.Errorf("%s %s: %s", event.OperationStatus, event.ErrorCode, aws.ToString(event.StatusMessage))
	}
}

// Denied reports whether IAM refused a call, to Cloud Control or by it: it calls the
// resource's own service as the caller, and its handlers report a denial under several codes.
func Denied(err error) bool {
	if err == nil {
		return false
	}
	return awsclient.Denied(err) || strings.Contains(err.Error(), string(types.HandlerErrorCodeAccessDenied)) || strings.Contains(err.Error(), "not authorized to perform")
}

func isUnsupported(err error) bool {
	return awsclient.Is(err, "UnsupportedActionException", "TypeNotFoundException")
}

func explain(err error, doing, action string) error {
	return awsclient.Explain(err, doing, "allow cloudformation:"+action+", and what the resource's own service asks for it")
}
