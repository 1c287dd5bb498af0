package awssim

import (
	"encoding/json"
	"errors"
	"strings"
	"time"
)

const cloudControlService = "cloudcontrolapi"

// ResourceKey is how Cloud Control is told of a resource. Identifier is the type's primary identifier.
type ResourceKey struct{ Account, Region, Type, Identifier string }

// Controller has the resources that Cloud Control reads and deletes. The code of
// a [Refusal] from its methods is one of Cloud Control's handler error codes.
type Controller interface {
	// CheckType refuses, with an exception's name as the code, a type that Cloud Control doesn't have.
	CheckType(name string) error
	// Read returns a resource's properties as JSON.
	Read(ResourceKey) (properties string, found bool)
	Delete(ResourceKey) error
}

// SetController lets clients of any account use Cloud Control.
func (c *Cloud) SetController(controller Controller) {
	defer c.lock()()
	c.controller = controller
}

// deletion is a request to Cloud Control, as its ProgressEvent shows it.
type deletion struct {
	TypeName, Identifier, RequestToken string
	Operation, OperationStatus         string
	EventTime                          float64
	ErrorCode, StatusMessage           string `json:",omitempty"`

	key         ResourceKey
	clientToken string
}

func (d deletion) reply() (reply, *apiError) { return ok(object{"ProgressEvent": d}) }

func (c *Cloud) parseCloudControl(r *request) operation {
	r.Action = strings.TrimPrefix(r.http.Header.Get("X-Amz-Target"), "CloudApiService.")
	var in struct{ TypeName, Identifier, ClientToken, RequestToken string }
	if c.controller == nil || json.Unmarshal(r.body, &in) != nil {
		return c.unknownOperation(r)
	}
	r.need("cloudformation:"+r.Action, "*")
	key := ResourceKey{c.id, r.Region, in.TypeName, in.Identifier}
	op := operation{quota: 10, bucket: "cloudcontrol " + r.Action}
	switch r.Action {
	case "GetResource":
		op.run = func() (reply, *apiError) { return c.getResource(key) }
	case "DeleteResource":
		op.run = func() (reply, *apiError) { return c.deleteResource(key, in.ClientToken) }
	case "GetResourceRequestStatus":
		op.run = func() (reply, *apiError) { return c.describeDeletion(r.Region, in.RequestToken) }
	default:
		return c.unknownOperation(r)
	}
	return op
}

// getResource gives up the lock meanwhile, since the controller calls back into the cloud.
func (c *Cloud) getResource(key ResourceKey) (reply, *apiError) {
	controller := c.controller
	c.mu.Unlock()
	defer c.mu.Lock()
	if refusal, refused := errors.AsType[Refusal](controller.CheckType(key.Type)); refused {
		return badRequest(refusal.Code, "%s", refusal.Message)
	}
	properties, found := controller.Read(key)
	if !found {
		return badRequest("ResourceNotFoundException", "Resource of type '%s' with identifier '%s' was not found.", key.Type, key.Identifier)
	}
	return ok(object{"TypeName": key.Type, "ResourceDescription": object{"Identifier": key.Identifier, "Properties": properties}})
}

// deleteResource only begins. Even that the resource doesn't exist is told later, by the request's status.
func (c *Cloud) deleteResource(key ResourceKey, clientToken string) (reply, *apiError) {
	controller := c.controller
	if refusal, refused := errors.AsType[Refusal](controller.CheckType(key.Type)); refused {
		return badRequest(refusal.Code, "%s", refusal.Message)
	}
	for _, earlier := range c.deletions {
		switch repeated := clientToken != "" && earlier.clientToken == clientToken; {
		case repeated && earlier.key == key:
			return earlier.reply()
		case repeated:
			return badRequest("ClientTokenConflictException", "The client token has been used in another request")
		case earlier.key == key && earlier.OperationStatus == "IN_PROGRESS":
			return badRequest("ConcurrentOperationException", "Another resource operation is currently being performed on %s", key.Identifier)
		}
	}
	d := &deletion{
		TypeName: key.Type, Identifier: key.Identifier, RequestToken: c.newID(), Operation: "DELETE", OperationStatus: "IN_PROGRESS",
		EventTime: epoch(time.Now()), key: key, clientToken: clientToken,
	}
	c.deletions = append(c.deletions, d)
	c.Later(c.options.DeletionTime, func() {
		err := controller.Delete(key)
		defer c.lock()()
		d.OperationStatus, d.EventTime = "SUCCESS", epoch(time.Now())
		if err != nil {
			d.OperationStatus, d.ErrorCode, d.StatusMessage = "FAILED", "InvalidRequest", err.Error()
		}
		if refusal, refused := errors.AsType[Refusal](err); refused {
			d.ErrorCode = refusal.Code
		}
	})
	return d.reply()
}

func (c *Cloud) describeDeletion(region, token string) (reply, *apiError) {
	for _, d := range c.deletions {
		if d.RequestToken == token && d.key.Region == region {
			return d.reply()
		}
	}
	return badRequest("RequestTokenNotFoundException", "Request with token %s was not found", token)
}
