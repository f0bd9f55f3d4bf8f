# frozen_string_literal: true

module PuppetX
  # What the functions, the fact and the class share. Rules about Kubernetes stay in the binary.
  module Kubejoin
    # Agents get lib/ but not metadata.json, so the version stands here too.
    VERSION = '0.2.0'

    # A failure whose message is fit for logs and reports.
    class Error < StandardError; end

    # The binary ran, and found errors in the request.
    class Refusal < Error; end

    # @param text [String] output of another program
    # @return [String] the text as valid UTF-8, without anything shaped like a bootstrap token
    def self.redact(text)
      text.dup.force_encoding(Encoding::UTF_8).scrub.gsub(/\b[a-z0-9]{6}\.[a-z0-9]{16}\b/, '[redacted]').strip
    end
  end
end
