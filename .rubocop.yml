AllCops:
  # Puppet 7 ships Ruby 2.7, and its server's JRuby speaks 2.6.
  TargetRubyVersion: 2.6
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - dist/**/*
    - target/**/*

# Puppet's and RSpec's definitions are blocks.
Metrics/BlockLength:
  AllowedMethods: [newtype, provide, describe]

Metrics/AbcSize:
  Max: 25
