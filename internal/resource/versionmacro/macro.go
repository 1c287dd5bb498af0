// Package versionmacro is the CloudFormation macro that applies the versions pass to a whole template.
package versionmacro

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
	"go.uber.org/zap"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/rewrite/versions"
	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/resource/catalogue"
)

type request struct {
	RequestID string `json:"requestId"`
	// TransformID is the macro's name, after the account and "::".
	TransformID string                     `json:"transformId"`
	Fragment    json.RawMessage            `json:"fragment"`
	Params      map[string]json.RawMessage `json:"params"`
	Parameters  map[string]json.RawMessage `json:"templateParameterValues"`
}

type response struct {
	RequestID    string         `json:"requestId"`
	Status       string         `json:"status"`
	Fragment     *template.Node `json:"fragment,omitempty"`
	ErrorMessage string         `json:"errorMessage,omitempty"`
}

// Handler returns the macro's Lambda handler. It calls no AWS API.
func Handler(log *zap.Logger) lambda.Handler {
	return lambda.NewHandler(func(_ context.Context, req request) (response, error) {
		log := log.With(zap.String("requestId", req.RequestID))
		root, notes, err := transform(req)
		if err != nil {
			// CloudFormation shows errorMessage to whoever deploys, and hides the text of a function's error.
			log.Warn("template refused", zap.Error(err))
			return response{RequestID: req.RequestID, Status: "failure", ErrorMessage: err.Error()}, nil
		}
		log.Info("template transformed", zap.Strings("notes", notes))
		return response{RequestID: req.RequestID, Status: "success", Fragment: root}, nil
	})
}

func transform(req request) (root *template.Node, notes []string, err error) {
	root, err = template.ParseJSON(req.Fragment)
	if err != nil {
		return nil, nil, fmt.Errorf("the request's fragment is no template: %w", err)
	}
	// The macro and the publisher's export are both named after their stack.
	_, name, _ := strings.Cut(req.TransformID, "::")
	providerStack, ok := strings.CutSuffix(cmp.Or(name, req.TransformID), catalogue.MacroSuffix)
	if !ok {
		return nil, nil, fmt.Errorf("the macro is called %q; its name must be that of the provider stack, followed by %s", req.TransformID, catalogue.MacroSuffix)
	}
	call := Call{ProviderStack: providerStack, HasParameters: len(req.Params) > 0, Nonce: rand.Text()}
	for name, value := range req.Parameters {
		if versions.IsDynamic(string(value)) {
			call.HiddenParameters = append(call.HiddenParameters, name)
		}
	}
	notes, err = Process(root, call)
	return root, notes, err
}
