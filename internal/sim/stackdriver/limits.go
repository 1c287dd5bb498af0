package stackdriver

import "fmt"

// CloudFormation's limits on a template, which hold after its transforms too.
const (
	largestTemplate = 1_000_000
	mostResources   = 500
	mostOutputs     = 200
	mostParameters  = 200
)

func (r *revision) checkLimits() error {
	count := func(section string) int { return len(fieldsOf(r.root.Get(section))) }
	switch {
	case max(len(r.text), len(r.processed)) > largestTemplate:
		return fmt.Errorf("Template may not exceed %d bytes in size.", largestTemplate)
	case count("Resources") > mostResources:
		return fmt.Errorf("Template format error: Number of resources, %d, is greater than maximum allowed, %d", count("Resources"), mostResources)
	case count("Outputs") > mostOutputs:
		return fmt.Errorf("Template format error: Outputs count %d is greater than max allowed %d", count("Outputs"), mostOutputs)
	case count("Parameters") > mostParameters:
		return fmt.Errorf("Template format error: Parameter count %d is greater than max allowed %d", count("Parameters"), mostParameters)
	default:
		return nil
	}
}
