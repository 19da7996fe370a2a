package server

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/holdfast-release/holdfast/internal/fault"
)

// problem turns an error into an RFC 9457 problem.
func problem(err error) huma.StatusError {
	return huma.NewError(fault.KindOf(err).Status(), fault.Redact(err.Error()))
}

// refuse answers with a problem, on a route outside the API.
func refuse(c *gin.Context, status int, detail string) {
	c.Header("Content-Type", "application/problem+json")
	c.AbortWithStatusJSON(status, huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: detail})
}

func fail(c *gin.Context, err error) {
	p := problem(err)
	refuse(c, p.GetStatus(), p.Error())
}
