package main

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast-release/holdfast/internal/fault"
	"github.com/holdfast-release/holdfast/internal/matrix"
)

// pinFlag is --pin.
type pinFlag struct{ matrix.Pin }

func (f *pinFlag) String() string { return string(f.Pin) }
func (f *pinFlag) Type() string   { return "digest|tag" }

func (f *pinFlag) Set(value string) error {
	if f.Pin = matrix.Pin(value); f.Pin != matrix.PinDigest && f.Pin != matrix.PinTag {
		return fault.Invalid.Errorf("choose digest or tag")
	}
	return nil
}

func (a *app) matrixCommand() *cobra.Command {
	var pin pinFlag
	command := &cobra.Command{
		Use:         "matrix [VERSION]",
		Short:       "Show what a release ships; by default, the highest published",
		Long:        "Show what a release ships. -o takes " + strings.Join(matrix.Formats, ", ") + ".",
		Example:     "  holdfast matrix -o modelmesh > model-serving-config.yaml",
		Annotations: map[string]string{formatsAnnotation: strings.Join(matrix.Formats, " ")},
		Args:        takes("[VERSION]"),
		RunE: a.inProject(func(command *cobra.Command, api projectAPI, args []string) error {
			query := url.Values{"version": args, "format": {a.output}, "pin": {pin.String()}}
			body, err := api.Raw(command.Context(), http.MethodGet, api.path("matrix")+"?"+query.Encode(), nil)
			if err == nil {
				_, err = a.stdout.Write(body)
			}
			return err
		}),
	}
	command.Flags().Var(&pin, "pin", "write every reference this way; going from a tag to its own digest restarts pods")
	return command
}
