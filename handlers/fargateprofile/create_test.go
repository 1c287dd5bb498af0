package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cfnhandlers/cfnhandlers/internal/sim/awssim"
	"github.com/cfnhandlers/cfnhandlers/internal/sim/stackdriver"
	. "github.com/cfnhandlers/cfnhandlers/internal/sim/testbed"
)

const (
	profileTime = 40 * time.Second
	named       = `"FargateProfileName":"web"`
	assuming    = `"AssumeRoleArn":"` + AdminRole + `"`
)

var writes = []string{"CreateFargateProfile", "DeleteFargateProfile", "TagResource", "UntagResource"}

func profile(namespace string, more ...string) Resources {
	return Resources{"Profile": Profile(namespace, more...)}
}

// shortTellings counts the stories so far. None runs in parallel.
var shortTellings int

// withCluster tells a story with each plausible answer to what AWS leaves undocumented.
// In the tests' short form the stories take the answers in turn.
func withCluster(t *testing.T, story func(b *Bed, app Stack)) {
	t.Helper()
	answers := []bool{false, true}
	if testing.Short() {
		shortTellings++
		answers = []bool{shortTellings%2 == 0}
	}
	for _, other := range answers {
		options := awssim.Options{
			ProfileTime: profileTime, SessionTime: 15 * time.Minute,
			BusyBeforeTaken: other, DeleteBesideCreateInvalid: other, RollbackMovesUpdateTime: other,
		}
		Run(t, options, func(b *Bed) {
			b.EditProd(func(*awssim.Cluster) {})
			story(b, b.Stack("app", East))
		})
	}
}

// addStranger adds a profile of someone else's that takes the given time to become ACTIVE.
func addStranger(b *Bed, name string, busy time.Duration) {
	b.EditProd(func(c *awssim.Cluster) {
		c.Profiles = append(c.Profiles, &awssim.Profile{
			Name: name, Role: PodRole, Selectors: []awssim.Selector{{Namespace: "stranger"}},
			Status: "CREATING", Created: time.Now(), Until: time.Now().Add(busy),
		})
	})
}

func took(e Exchange) time.Duration { return e.Answered.Sub(e.Sent) }

func TestBothShapesOfPropertiesMakeTheSameProfile(t *testing.T) {
	for _, properties := range []string{
		`"Config":{"clusterName":"prod","fargateProfileName":"web","podExecutionRoleArn":"` + PodRole + `",
			"selectors":[{"namespace":"web","labels":{"App":"007"}}],"subnets":["subnet-1"],"tags":{"Team":"a"}}`,
		`"ClusterName":"prod","FargateProfileName":"web","PodExecutionRoleArn":"` + PodRole + `",
			"Selectors":[{"Namespace":"web","Labels":[{"Key":"App","Value":"007"}]}],"Subnets":["subnet-1"],"Tags":[{"Key":"Team","Value":"a"}]`,
	} {
		withCluster(t, func(b *Bed, app Stack) {
			app.Deploy(Resources{"Profile": Custom(FargateProfile, properties)})
			b.ExpectProfiles("web")
			live, answer := b.Profiles(East, "prod")[0], b.Last("Profile", "Create").Answer()
			b.ExpectText(JSON(live), `"fargateProfileName":"web"`, PodRole, `["subnet-1"]`, `{"App":"007"}`, `"Team":"a"`)
			b.ExpectText(answer.Data["Arn"], ":fargateprofile/prod/web/")
			if answer.PhysicalID != "web" || answer.Data["fargateProfileArn"] != answer.Data["Arn"] {
				t.Errorf("the answer is %+v", answer)
			}
			app.Delete()
			b.ExpectProfiles()
		})
	}
}

func TestCreateAndDeleteQueueBehindAnything(t *testing.T) {
	const busy = 90 * time.Second
	for behind, block := range map[string]func(*Bed){
		"sibling in status CREATING": func(b *Bed) { addStranger(b, "sibling", busy) },
		"an update in progress":      func(b *Bed) { b.EditProd(func(c *awssim.Cluster) { c.UpdatingUntil = time.Now().Add(busy) }) },
		"is not in ACTIVE status":    func(b *Bed) { b.EditProd(func(c *awssim.Cluster) { c.CreatingUntil = time.Now().Add(busy) }) },
	} {
		withCluster(t, func(b *Bed, app Stack) {
			block(b)
			calls := b.During(func() { app.Deploy(profile("web")) })
			b.ExpectLog("waiting", behind)
			waited := took(b.Last("Profile", "Create"))
			if least := busy + profileTime - b.Driver.Pause; waited < least || waited > least+10*time.Second {
				t.Errorf("behind %s, Create took %v", behind, waited)
			}
			if n := len(calls) - calls.Count("DescribeStackEvents"); float64(n) > waited.Seconds() {
				t.Errorf("%d calls to EKS in %v", n, waited)
			}
			b.EditProd(func(c *awssim.Cluster) { c.Profiles = c.Profiles[len(c.Profiles)-1:] })
			addStranger(b, "next", busy)
			app.Delete()
			b.ExpectProfiles("stranger")
		})
	}
}

func TestAStateChangeIsNoticedWithinFiveSeconds(t *testing.T) {
	withCluster(t, func(b *Bed, app Stack) {
		addStranger(b, "sibling", 5*time.Minute)
		calls := b.During(func() { app.Deploy(profile("web")) })
		last := calls[0].Time
		for _, call := range calls {
			if call.Service == "eks" {
				if gap := call.Time.Sub(last); gap > 5*time.Second {
					t.Errorf("%v passed between two looks", gap)
				}
				last = call.Time
			}
		}
	})
}

func TestATakenNameFailsAtOnceAndIsLeftAlone(t *testing.T) {
	for _, busy := range []time.Duration{0, time.Minute} {
		withCluster(t, func(b *Bed, app Stack) {
			addStranger(b, "web", busy)
			app.RollBack(profile("stranger", named), "prod/web already exists")
			if waited := took(b.Last("Profile", "Create")); waited > time.Second {
				t.Errorf("the refusal took %v", waited)
			}
			time.Sleep(busy)
			b.ExpectProfiles("stranger")
		})
	}
	withCluster(t, func(b *Bed, app Stack) {
		// A retained profile of this very logical id is no longer the stack's.
		app.Deploy(Resources{"Profile": Profile("web", named).Retained()})
		app.Deploy(Resources{"Queue": Plain("AWS::SQS::Queue", "")})
		app.RollBack(profile("web", named), "prod/web already exists")
		b.ExpectProfiles("web")
	})
}

func TestANewPodRoleIsWaitedForButNotForever(t *testing.T) {
	withCluster(t, func(b *Bed, app Stack) {
		b.EditProd(func(c *awssim.Cluster) { c.RolesUnknownUntil = time.Now().Add(200 * time.Second) })
		app.RollBack(profile("web"), "Trust Policy")
		app.Deploy(profile("web"))
		b.ExpectProfiles("web")
	})
}

func TestInvalidInputFailsAtOnceByName(t *testing.T) {
	for want, bad := range map[string]Resource{
		"subnet-public":             Profile("web", `"Subnets":["subnet-public"]`),
		"FargateProfileName can't":  Profile("web", `"FargateProfileName":"eks-web"`),
		"FargateProfileName must":   Profile("web", `"FargateProfileName":"a/b"`),
		"Selectors[0] needs":        Profile(""),
		`the key "cfnh:v1:owner"`:   Profile("web", `"Tags":[{"Key":"cfnh:v1:owner","Value":"x"}]`),
		"Tags has the same Key":     Profile("web", `"Tags":[{"Key":"a","Value":"1"},{"Key":"a","Value":"2"}]`),
		"AssumeRoleArn must":        Profile("web", `"AssumeRoleArn":"admin"`),
		"not both":                  Profile("web", `"Config":{}`),
		"Subnets":                   Profile("web", `"Subnet":["subnet-1"]`),
		"Config.podExecutionRole":   Custom(FargateProfile, `"Config":{"clusterName":"prod","selectors":[{"namespace":"a"}]}`),
		"No cluster found for name": Custom(FargateProfile, `"ClusterName":"staging","PodExecutionRoleArn":"`+PodRole+`","Selectors":[{"Namespace":"a"}]`),
	} {
		withCluster(t, func(b *Bed, app Stack) {
			app.RollBack(Resources{"Profile": bad}, want)
			if waited := took(b.Last("Profile", "Create")); waited > time.Second {
				t.Errorf("%s: the refusal took %v", want, waited)
			}
			app.Deploy(profile("good"))
			app.RollBack(Resources{"Profile": bad}, want)
			b.ExpectProfiles("good")
		})
	}
}

func TestEKSJudgesQuotas(t *testing.T) {
	withCluster(t, func(b *Bed, app Stack) {
		for i := range 10 {
			addStranger(b, fmt.Sprint("stranger", i), 0)
		}
		app.RollBack(profile("web"), "ResourceLimitExceededException")
		b.EditProd(func(c *awssim.Cluster) { c.MaxProfiles = 11 })
		app.Deploy(profile("web"))
	})
}

func TestAFailedProfileIsReportedAndRemoved(t *testing.T) {
	withCluster(t, func(b *Bed, app Stack) {
		b.EditProd(func(c *awssim.Cluster) { c.CreateIssue = "no route to the cluster" })
		app.RollBack(profile("web"), "CREATE_FAILED", "InternalFailure: no route to the cluster")
		b.ExpectProfiles()
	})
}

func TestALongQueueIsHandedOverAndRenewsItsCredentials(t *testing.T) {
	withCluster(t, func(b *Bed, app Stack) {
		b.Configure(FargateProfile, East, 5*time.Minute, nil)
		addStranger(b, "sibling", 55*time.Minute)
		calls := b.During(func() { app.Deploy(profile("web", assuming)) })
		b.ExpectProfiles("stranger", "web")
		for _, call := range calls {
			if (call.Role == AdminRole) != (call.Service == "eks") || call.Error == "ExpiredTokenException" {
				t.Fatalf("a call has the wrong credentials: %+v", call)
			}
		}
	})
}

func TestAQueueThatOutlastsItsTimeSaysWhy(t *testing.T) {
	for want, timeout := range map[string]time.Duration{"ServiceTimeout (3600 s)": 15 * time.Minute, "raise the function's timeout": 10 * time.Second} {
		withCluster(t, func(b *Bed, app Stack) {
			b.Configure(FargateProfile, East, timeout, nil)
			addStranger(b, "sibling", 2*time.Hour)
			app.RollBack(profile("web"), want, "sibling in status CREATING")
		})
	}
}

func TestADenialNamesWhatToAllow(t *testing.T) {
	for action, c := range map[string]struct {
		resources Resources
		want      []string
	}{
		"CreateFargateProfile":   {profile("web"), []string{"iam:PassRole", "PodExecutionRoleArns"}},
		"DescribeFargateProfile": {profile("web"), []string{"eks:DescribeFargateProfile", "ClusterNames"}},
		"AssumeRole":             {profile("web", assuming), []string{"sts:AssumeRole", "AssumableRoleArns"}},
	} {
		withCluster(t, func(b *Bed, app Stack) {
			b.Break(awssim.Deny, action)
			app.RollBack(c.resources, c.want...)
		})
	}
}

func TestTheSameEventTwiceMakesOneProfileAndOneAnswer(t *testing.T) {
	run := Sampled(t, 3)
	for _, after := range []time.Duration{0, 20 * time.Second, time.Minute} {
		run(after.String(), func(t *testing.T) {
			withCluster(t, func(b *Bed, app Stack) {
				b.Repeat(func(stackdriver.Request) (time.Duration, bool) { return after, true })
				app.Deploy(profile("web"))
				b.Idle()
				app.Deploy(profile("api"))
				b.Idle()
				b.ExpectProfiles("api")
				for _, e := range b.Exchanges() {
					if len(e.Answers) != 2 || JSON(e.Answers[0]) != JSON(e.Answers[1]) {
						t.Errorf("%s, repeated after %v, got %+v", e.RequestType, after, e.Answers)
					}
				}
			})
		})
	}
}

func TestGeneratedNamesAreLegalAndNeverLookInvented(t *testing.T) {
	legal := regexp.MustCompile(`^[0-9A-Za-z]{1,46}-[0-9a-f]{16}$`)
	withCluster(t, func(b *Bed, _ Stack) {
		resources := Resources{"eks": Profile("a"), strings.Repeat("Long", 60): Profile("b")}
		for _, name := range b.Stack("eks-app", East).Deploy(resources).PhysicalIDs {
			if !legal.MatchString(name) || strings.HasPrefix(name, "eks-") {
				t.Errorf("the generated name is %q", name)
			}
		}
	})
}
