package gc

import (
	"io"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cli/display"
)

type planJSON struct {
	Exports   []cleanupJSON   `json:"exports"`
	Resources []resourceJSON  `json:"resources"`
	Consumers []stragglerJSON `json:"consumers"`
	Unread    []string        `json:"unread"`
}

type cleanupJSON struct {
	Region string `json:"region"`
	Name   string `json:"name"`
	Action string `json:"action"`
	Why    string `json:"why"`
	Done   bool   `json:"done"`
}

type resourceJSON struct {
	Stack      string   `json:"stack"`
	Region     string   `json:"region"`
	Path       string   `json:"path,omitempty"`
	LogicalID  string   `json:"logicalId"`
	Type       string   `json:"type"`
	PhysicalID string   `json:"physicalId"`
	Fate       Fate     `json:"fate"`
	Why        string   `json:"why,omitempty"`
	Command    []string `json:"command,omitempty"`
}

type stackJSON struct {
	Stack   string `json:"stack"`
	Region  string `json:"region"`
	Account string `json:"account,omitempty"`
}

type stragglerJSON struct {
	stackJSON
	Updated  time.Time `json:"updated,omitzero"`
	Producer stackJSON `json:"producer"`
	Exports  []string  `json:"exports"`
}

// JSON writes the plan as one object.
func (p Plan) JSON(out io.Writer) error {
	doc := planJSON{[]cleanupJSON{}, []resourceJSON{}, []stragglerJSON{}, []string{}}
	for _, c := range p.Cleanups {
		doc.Exports = append(doc.Exports, cleanupJSON{c.Region, c.Name, c.verb(), c.why(), c.Done})
	}
	for _, r := range p.Resources {
		doc.Resources = append(doc.Resources, resourceJSON{r.Stack.Name, r.Stack.Region, r.Path, r.LogicalID, r.Type, string(r.PhysicalID), r.Fate, r.Why, r.Command})
	}
	for _, s := range p.Stragglers {
		consumer, producer := stackJSON{s.Stack.Name, s.Stack.Region, s.Stack.Account}, stackJSON{s.Producer.Name, s.Producer.Region, s.Producer.Account}
		doc.Consumers = append(doc.Consumers, stragglerJSON{consumer, s.Updated.UTC(), producer, s.Exports})
	}
	for _, err := range p.Unread {
		doc.Unread = append(doc.Unread, err.Error())
	}
	return display.JSON(out, doc)
}
