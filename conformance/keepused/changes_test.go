//go:build conformance

package keepused_test

import (
	"testing"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
)

// The app starts on CDK's own handlers, so the deploy that makes the change also adopts it.
func TestANewConstructIDAndNewEdgeCode(t *testing.T) {
	t.Parallel()
	for _, library := range []string{latest, "cdk-2.94"} {
		t.Run(library, func(t *testing.T) {
			p := start(t, options{Library: library, Domain: "example.com", Code: "first"})
			p.Deploy(p.stock()).Expect(0)
			p.app.CertificateID, p.app.Code = "NewCert", "second"
			p.change()
			p.expectUsers("Site", p.live("NewCert").PhysicalID, 2)
			p.expectUsers("Site", version("rewriter", 2), 2)
			p.expectCount(stackdriver.Live, "Cert", 1)
			p.expectVersions("rewriter", 1, 2)

			p.deploy()
			p.expectSettled()
			p.expectCount(stackdriver.Deleted, "Cert", 1)
			p.expectVersions("rewriter", 2)
		})
	}
}

func TestReplacementsInNestedStacksOfAStage(t *testing.T) {
	p := start(t, options{Nested: true, Domain: "example.com", WebACL: "first", Layer: "first.zip"})
	expectCurrent := func() {
		p.expectUsers("Site", p.live("Cert").PhysicalID, 2)
		p.expectUsers("Site", p.live("Acl").ARN, 2)
	}
	p.deploy()
	certificate, acl := p.live("Cert").PhysicalID, p.live("Acl").PhysicalID

	p.app.Domain, p.app.WebACL, p.app.Layer = "example.org", "second", "second.zip"
	p.change("at its present value")
	expectCurrent()
	p.expectUsers("Api", p.live("Layer").PhysicalID, 2)
	p.change("any more: "+certificate, "any more: "+acl, "the old Layer")
	expectCurrent()
	p.deploy()
	p.expectSettled()
	for _, prefix := range []string{"Cert", "Acl", "Layer"} {
		p.expectCount(stackdriver.Retained, prefix, 1)
	}
}

func TestARollbackAndOneStackAtATime(t *testing.T) {
	p := start(t, options{Domain: "example.com"})
	p.deploy()
	old := p.live("Cert").PhysicalID
	p.app.Domain, p.app.Fails = "example.org", true
	p.Deploy(p.keeping(), "far").Expect(1, "failed, as the template asks")
	p.expectUsers("Site", old, 2)

	p.app.Fails = false
	p.Deploy(p.keeping(), "near", "far", "--exclusively").Expect(0)
	p.expectUsers("Site", p.live("Cert").PhysicalID, 2)
	// The first name is free now, but has the old value until the producer is deployed.
	p.Deploy(p.keeping(), "near", "far", "--exclusively").Expect(0)
	p.expectUsers("Site", p.live("Cert").PhysicalID, 2)
}
