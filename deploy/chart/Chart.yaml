apiVersion: v2
name: holdfast
description: Releases a product of several repositories, and publishes only what changed
type: application
version: 0.1.0
