---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apiproducts.devportal.kuadrant.io
spec:
  group: devportal.kuadrant.io
  names:
    kind: APIProduct
    listKind: APIProductList
    plural: apiproducts
    singular: apiproduct
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.approvalMode
      name: Approval
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: APIProduct offers the API behind an HTTPRoute to consumers.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: APIProductSpec describes the product and how its keys are
              approved.
            properties:
              approvalMode:
                default: manual
                description: ApprovalMode says whether a person approves each key.
                enum:
                - manual
                - automatic
                type: string
              contact:
                description: Contact says how to reach the product's owner.
                properties:
                  email:
                    type: string
                  slack:
                    type: string
                  team:
                    type: string
                  url:
                    type: string
                type: object
              description:
                type: string
              displayName:
                type: string
              documentation:
                description: Documentation holds links for catalogues. The controller
                  fetches none of them.
                properties:
                  docsURL:
                    type: string
                  gitRepository:
                    type: string
                  openAPISpecURL:
                    type: string
                  swaggerUI:
                    type: string
                  techdocsRef:
                    type: string
                type: object
              publishStatus:
                default: Draft
                description: PublishStatus is for catalogues; it has no effect on
                  keys.
                enum:
                - Draft
                - Published
                type: string
              tags:
                items:
                  type: string
                type: array
              targetRef:
                description: TargetRef names the HTTPRoute, in the product's namespace.
                properties:
                  group:
                    enum:
                    - gateway.networking.k8s.io
                    type: string
                  kind:
                    enum:
                    - HTTPRoute
                    type: string
                  name:
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - group
                - kind
                - name
                type: object
              version:
                type: string
            required:
            - displayName
            - targetRef
            type: object
          status:
            description: APIProductStatus is what was found out about the product's
              route and policies.
            properties:
              conditions:
                description: Conditions holds Ready, PlanPolicyDiscovered and AuthPolicyDiscovered.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              discoveredAuthScheme:
                description: DiscoveredAuthScheme is the rules of the route's AuthPolicy,
                  while that is accepted and enforced.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              discoveredPlans:
                description: DiscoveredPlans are the plans of the route's PlanPolicy.
                items:
                  description: Plan is a tier and its limits.
                  properties:
                    limits:
                      description: Limits are the numbers of requests that a plan
                        allows.
                      properties:
                        custom:
                          items:
                            description: Rate is a number of requests in a window
                              of time.
                            properties:
                              limit:
                                format: int64
                                type: integer
                              window:
                                description: Window is a duration such as 30s or 1h.
                                pattern: ^([0-9]{1,5}(h|m|s|ms)){1,4}$
                                type: string
                            required:
                            - limit
                            - window
                            type: object
                          type: array
                        daily:
                          format: int64
                          type: integer
                        monthly:
                          format: int64
                          type: integer
                        weekly:
                          format: int64
                          type: integer
                        yearly:
                          format: int64
                          type: integer
                      type: object
                    tier:
                      type: string
                  required:
                  - tier
                  type: object
                type: array
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
