package stackdriver

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/cfn/template"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
)

// edgeVersions returns the ARNs of the versions that a distribution runs.
func edgeVersions(distribution *resource) (arns []string) {
	if distribution != nil {
		distribution.properties.Walk(func(n *template.Node) {
			if arn := n.Get("LambdaFunctionARN").Str(); versionARN.MatchString(arn) {
				arns = append(arns, arn)
			}
		})
	}
	return arns
}

// replicate follows a distribution from old to r, either of which may be nil. Each holds
// replicas of its versions, and lets go of them only once ReplicaTime has passed.
func (e Environment) replicate(r, old *resource) {
	d := e.driver
	for _, arn := range edgeVersions(r) {
		d.countReplicas(arn, +1)
	}
	for _, arn := range edgeVersions(old) {
		if d.ReplicaTime == 0 {
			d.countReplicas(arn, -1)
		} else {
			time.AfterFunc(d.ReplicaTime, func() { d.countReplicas(arn, -1) })
		}
	}
}

func (d *Driver) countReplicas(arn string, change int) {
	d.replicating.Lock()
	defer d.replicating.Unlock()
	if d.replicas == nil {
		d.replicas = map[string]int{}
	}
	d.replicas[arn] += change
	match, cloud := versionARN.FindStringSubmatch(arn), d.Cloud.Account(awssim.AccountOf(arn))
	if cloud.Function(match[1], match[2]) == nil {
		return
	}
	number, _ := strconv.Atoi(match[3])
	cloud.EditFunction(match[1], match[2], func(f *awssim.Function) {
		if v := f.Version(number); v != nil {
			v.Replicated = d.replicas[arn] > 0
		}
	})
}

// checkNoReplicas refuses to delete a version that has replicas, or a function with such a version.
func (e Environment) checkNoReplicas(r *resource) (err error) {
	name := functionName(r.id)
	if r.typeName != functionType && r.typeName != versionType || e.cloud.Function(e.region, name) == nil {
		return nil
	}
	e.cloud.EditFunction(e.region, name, func(f *awssim.Function) {
		i := slices.IndexFunc(f.Versions, func(v *awssim.Version) bool {
			return v.Replicated && (r.typeName == functionType || strconv.Itoa(v.Number) == r.attributes["Version"])
		})
		if i >= 0 {
			arn := e.cloud.ARN("lambda", e.region, fmt.Sprintf("function:%s:%d", name, f.Versions[i].Number))
			err = fmt.Errorf("Lambda was unable to delete %s because it is a replicated function.", arn)
		}
	})
	return err
}
