package stackdriver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
)

// Request is the event that a custom resource's function gets.
type Request struct {
	RequestType           string
	ServiceToken          string
	ResponseURL           string
	StackID               string `json:"StackId"`
	RequestID             string `json:"RequestId"`
	LogicalID             string `json:"LogicalResourceId"`
	PhysicalID            string `json:"PhysicalResourceId,omitempty"`
	ResourceType          string
	ResourceProperties    *template.Node
	OldResourceProperties *template.Node `json:",omitempty"`
}

// LargestAnswer is CloudFormation's limit, in bytes.
const LargestAnswer = 4096

// Answer is what the function uploads.
type Answer struct {
	Status, Reason string
	PhysicalID     string `json:"PhysicalResourceId"`
	StackID        string `json:"StackId"`
	RequestID      string `json:"RequestId"`
	LogicalID      string `json:"LogicalResourceId"`
	Data           map[string]string
}

// Send delivers one request and waits for its first answer, up to its
// ServiceTimeout. It fills in the ResponseURL, and the RequestID if that is empty.
// A FAILED answer is no error; a missing or invalid one is.
func (d *Driver) Send(ctx context.Context, req Request) (Answer, error) {
	req.RequestID = cmp.Or(req.RequestID, d.Cloud.NewID())
	url, uploads := d.Cloud.ResponseURL(req.StackID, req.LogicalID, req.RequestID)
	req.ResponseURL = url
	payload, err := json.Marshal(req)
	if err == nil {
		err = d.Cloud.Invoke(req.ServiceToken, payload)
	}
	if err != nil {
		return Answer{}, err
	}
	seconds, _ := strconv.Atoi(req.ResourceProperties.Get("ServiceTimeout").Str())
	select {
	case body := <-uploads:
		return req.parseAnswer(body)
	case <-time.After(time.Duration(cmp.Or(seconds, 3600)) * time.Second):
		return Answer{}, errors.New("CloudFormation did not receive a response from your Custom Resource")
	case <-ctx.Done():
		return Answer{}, fmt.Errorf("resource %s cancelled", req.RequestType)
	}
}

func (req Request) parseAnswer(body []byte) (Answer, error) {
	var a Answer
	var problem string
	switch err := json.Unmarshal(body, &a); {
	case len(body) > LargestAnswer:
		problem = "response object is too long"
	case err != nil:
		problem = err.Error()
	case a.StackID != req.StackID || a.RequestID != req.RequestID || a.LogicalID != req.LogicalID:
		problem = "it doesn't echo the request's ids"
	case a.PhysicalID == "", len(a.PhysicalID) > 1024, req.RequestType == "Delete" && a.PhysicalID != req.PhysicalID:
		problem = "invalid PhysicalResourceId"
	case a.Status != "SUCCESS" && (a.Status != "FAILED" || a.Reason == ""):
		problem = "Status must be SUCCESS, or FAILED with a Reason"
	default:
		return a, nil
	}
	return Answer{}, errors.New("invalid response: " + problem)
}

// StandInReason is in the events of a custom resource whose code was not run.
const StandInReason = "Stand-in: its function was not run"

// hasNoCode reports whether a resource with this token is a stand-in.
func (s *stack) hasNoCode(token string) bool {
	if strings.Contains(token, ":sns:") {
		return true
	}
	if f := s.cloud.Function(s.region, functionName(token)); f != nil {
		return f.Run == nil
	}
	if !s.driver.UnknownTokensAreStandIns || !strings.Contains(token, ":function:") {
		return false
	}
	// A request to a function that a stack has deleted fails, as it does on AWS.
	return !slices.ContainsFunc(s.driver.Inventory(), func(r Resource) bool { return r.ARN == token })
}

func (s *stack) send(ctx context.Context, requestType string, r *resource, oldProperties *template.Node) (Answer, error) {
	req := Request{
		RequestType: requestType, ServiceToken: r.properties.Get("ServiceToken").Str(), StackID: s.id,
		LogicalID: r.logicalID, PhysicalID: r.id, ResourceType: r.typeName,
		ResourceProperties: r.properties, OldResourceProperties: oldProperties,
	}
	r.standIn = s.hasNoCode(req.ServiceToken)
	if emptier, empties := emptiers[r.typeName]; r.standIn && empties {
		return s.autoDelete(emptier, req), nil
	}
	if r.standIn && s.driver.StandIn != nil {
		return s.driver.StandIn(req), nil
	}
	if r.standIn {
		return Answer{Data: r.attributes}, nil
	}
	answer, err := s.driver.Send(ctx, req)
	if answer.Status == "FAILED" {
		err = errors.New(answer.Reason)
	}
	return answer, err
}

// applyCustom takes the id from any answer, even a FAILED one, and invents one for a Create with none.
func (s *stack) applyCustom(ctx context.Context, r, old *resource) error {
	var answer Answer
	var err error
	if old == nil {
		answer, err = s.send(ctx, "Create", r, nil)
	} else {
		answer, err = s.send(ctx, "Update", r, old.properties)
	}
	r.id, r.attributes = cmp.Or(answer.PhysicalID, r.id, s.generateName(r)), answer.Data
	return err
}
