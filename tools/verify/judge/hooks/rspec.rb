# Loaded into each RSpec of a check. It writes a journal of the examples beside this file.
unless ENV["CLAWCREW_IN_RUNNER"]
  ENV["CLAWCREW_IN_RUNNER"] = "1"
  journal = File.join(__dir__, "#{(Time.now.to_f * 1000).to_i}-#{Process.pid}.journal")
  statuses = { passed: "passed", failed: "failed", pending: "skipped" }
  File.write(journal, '{"runner": "RSpec"}') # The suite does not start if a file fails to load.

  RSpec.configure do |config|
    config.after(:suite) do
      require "json" # Any earlier, this could load another version than the project's.
      # Examples with one name are told apart by their order, which must not be the random one that they ran in.
      examples = RSpec.world.all_examples.sort_by { |example| example.id.split(/(\d+)/).map { |part| part.rjust(9) } }
      entries = examples.map do |example|
        status = statuses[example.execution_result.status]
        next unless status

        groups = example.example_group.parent_groups.reverse.map(&:description)
        # RSpec makes up a missing description from values, and only if the example runs.
        title = example.metadata[:description_args].first || "(unnamed)"
        file = example.metadata[:rerun_file_path].sub(%r{\A\./}, "")
        JSON.generate(runner: "RSpec", name: [file, *groups, title].map { |part| part.to_s.scrub }, status: status)
      end
      File.write(journal, entries.compact.join("\n"), mode: "a")
    end
  end
end
