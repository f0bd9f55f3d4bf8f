template: |
  apiVersion: {{ api_version }}
  kind: JoinConfiguration
  discovery:
    bootstrapToken:
      apiServerEndpoint: {{ controller_address }}
      token: {{ token }}
      caCertHashes: {{ discovery_token_hash }}
  nodeRegistration:
    imagePullSerial: false
    kubeletExtraArgs: {{ kubelet_extra_arguments }}
