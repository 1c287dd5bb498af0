package awssim

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/time/rate"
)

// Account returns an account of the same world, which is empty until it is used. "" is [Account].
//
// A caller is in the account whose id is its access key, in that of the role which
// it assumed, or else in [Account]. Accounts share S3, the calls and the faults.
func (c *Cloud) Account(id string) *Cloud {
	defer c.lock()()
	return c.account(id)
}

// AccountID returns the account's twelve digits.
func (c *Cloud) AccountID() string { return c.id }

func (w *world) account(id string) *Cloud {
	id = cmp.Or(id, Account)
	if w.accounts[id] == nil {
		w.accounts[id] = &Cloud{
			world: w, id: id, quotas: map[place]*rate.Limiter{}, parameters: map[place][]parameterState{},
			clusters: map[place]*Cluster{}, functions: map[place]*Function{}, macros: map[place]string{},
		}
	}
	return w.accounts[id]
}

var accountID = regexp.MustCompile(`^\d{12}$`)

// AccountOf returns the account in an ARN, or "".
func AccountOf(arn string) string {
	if parts := strings.Split(arn, ":"); len(parts) > 5 && accountID.MatchString(parts[4]) {
		return parts[4]
	}
	return ""
}

// ARN returns the ARN of a resource in [Account].
func ARN(service, region, resource string) string { return arnIn(Account, service, region, resource) }

// ARN returns the ARN of a resource in the account.
func (c *Cloud) ARN(service, region, resource string) string {
	return arnIn(c.id, service, region, resource)
}

func arnIn(account, service, region, resource string) string {
	return fmt.Sprintf("arn:aws:%s:%s:%s:%s", service, region, account, resource)
}
