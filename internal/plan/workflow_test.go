package plan

import (
	"testing"

	"github.com/holdfast-release/holdfast/internal/testkit"
)

func TestStartsOnTag(t *testing.T) {
	for workflow, want := range map[string]bool{
		"":                                      false,
		"on: [":                                 false,
		"name: no triggers":                     false,
		"on: push":                              true,
		"on: create":                            true,
		"on: pull_request":                      false,
		"on: [pull_request, push]":              true,
		"on: [create]":                          true,
		"on:\n  create:":                        true,
		"on:\n  push:":                          true,
		"on: {schedule: push}":                  false,
		"on: {push: {paths: [src]}}":            true,
		"on: {push: {branches: [main]}}":        false,
		"on: {push: {branches-ignore: [main]}}": false,
		"on: {push: {branches: [main], tags: 'v*'}}":    true,
		"on: {push: {tags: ['release-*']}}":             false,
		"on: {push: {tags: ['v[0-9]+.[0-9]+.[0-9]+']}}": true,
		"on: {push: {tags: ['v*', '!v1.*']}}":           false,
		"on: {push: {tags: ['v*', '!v1.*', '*.3']}}":    true,
		"on: {push: {tags-ignore: ['v*']}}":             false,
		"on: {push: {tags-ignore: ['*-rc*']}}":          true,
	} {
		testkit.Equal(t, workflow, StartsOnTag(workflow, "v1.12.3"), want)
	}
}
