---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: apikeys.devportal.kuadrant.io
spec:
  group: devportal.kuadrant.io
  names:
    kind: APIKey
    listKind: APIKeyList
    plural: apikeys
    shortNames:
    - apik
    singular: apikey
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.apiProductRef.name
      name: Product
      type: string
    - jsonPath: .spec.planTier
      name: Tier
      type: string
    - jsonPath: .status.conditions[?(@.status=="True")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: APIKey asks for access to an API product, with a key value that
          the consumer supplies.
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
            description: APIKeySpec is what the consumer asks for.
            properties:
              apiProductRef:
                description: APIProductRef names the product.
                properties:
                  name:
                    type: string
                  namespace:
                    description: 'Namespace is the product''s namespace. Default:
                      the key''s.'
                    type: string
                required:
                - name
                type: object
              expiresAt:
                description: 'ExpiresAt is when access ends. Default: never.'
                format: date-time
                type: string
              planTier:
                description: PlanTier is the tier of the plan.
                type: string
              requestedBy:
                description: RequestedBy is the person who asks.
                properties:
                  email:
                    pattern: ^[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}$
                    type: string
                  userId:
                    type: string
                required:
                - email
                - userId
                type: object
              secretRef:
                description: SecretRef names the Secret, in the key's namespace, whose
                  api_key entry is the key's value.
                properties:
                  name:
                    type: string
                type: object
              useCase:
                description: UseCase tells the product's owner what the key is for.
                type: string
            required:
            - apiProductRef
            - planTier
            - requestedBy
            - secretRef
            type: object
          status:
            description: APIKeyStatus is the key's state, and what a client needs
              in order to use it.
            properties:
              apiHostname:
                description: APIHostname is the first hostname of the product's HTTPRoute.
                type: string
              authScheme:
                description: AuthScheme says how the gateway finds the key, and how
                  a client presents it.
                properties:
                  authenticationSpec:
                    description: AuthenticationSpec selects the Secrets that the gateway
                      accepts as keys.
                    properties:
                      allNamespaces:
                        type: boolean
                      selector:
                        description: |-
                          A label selector is a label query over a set of resources. The result of matchLabels and
                          matchExpressions are ANDed. An empty label selector matches all objects. A null
                          label selector matches no objects.
                        properties:
                          matchExpressions:
                            description: matchExpressions is a list of label selector
                              requirements. The requirements are ANDed.
                            items:
                              description: |-
                                A label selector requirement is a selector that contains values, a key, and an operator that
                                relates the key and values.
                              properties:
                                key:
                                  description: key is the label key that the selector
                                    applies to.
                                  type: string
                                operator:
                                  description: |-
                                    operator represents a key's relationship to a set of values.
                                    Valid operators are In, NotIn, Exists and DoesNotExist.
                                  type: string
                                values:
                                  description: |-
                                    values is an array of string values. If the operator is In or NotIn,
                                    the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                    the values array must be empty. This array is replaced during a strategic
                                    merge patch.
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - key
                              - operator
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          matchLabels:
                            additionalProperties:
                              type: string
                            description: |-
                              matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                              map is equivalent to an element of matchExpressions, whose key field is "key", the
                              operator is "In", and the values array contains only "value". The requirements are ANDed.
                            type: object
                        type: object
                        x-kubernetes-map-type: atomic
                    required:
                    - selector
                    type: object
                  credentials:
                    description: Credentials says where in a request the key goes.
                    properties:
                      authorizationHeader:
                        description: Prefixed is the word before the key in an Authorization
                          header.
                        properties:
                          prefix:
                            type: string
                        type: object
                      cookie:
                        description: Named refers to something by its name.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                      customHeader:
                        description: Named refers to something by its name.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                      queryString:
                        description: Named refers to something by its name.
                        properties:
                          name:
                            type: string
                        required:
                        - name
                        type: object
                    type: object
                type: object
              conditions:
                description: Conditions holds one of Pending, Approved, Denied, Expired
                  and Failed.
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
              limits:
                description: Limits are those of the key's plan.
                properties:
                  custom:
                    items:
                      description: Rate is a number of requests in a window of time.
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
