#include "tools/foothill/Options.h"

#include "models/Suggest.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <thread>

namespace foothill::cli {
namespace {

constexpr uint64_t mostBlocks = (1U << 31) - 1;
constexpr uint64_t mostThreads = 1024;

uint64_t parseCount(const std::string &option, const std::string &text, uint64_t least,
                    uint64_t most) {
  uint64_t value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most)
    throw CLI::ValidationError(option, "'" + text + "' is not a whole number from " +
                                           std::to_string(least) + " to " + std::to_string(most));
  return value;
}

double parsePercent(const std::string &option, const std::string &text) {
  const char *last = text.data() + text.size() - text.ends_with('%');
  double value = 0;
  auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value) || value < 0)
    throw CLI::ValidationError(option, "'" + text + "' is not a percentage, such as 2 or 0.5%");
  return value;
}

double parseBound(const std::string &option, const std::string &text) {
  double value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 0 ||
      !std::isfinite(value))
    throw CLI::ValidationError(option, "'" + text + "' is not a number of 0 or more");
  return value;
}

Grid parseGrid(const std::string &text) {
  std::vector<std::string> parts = CLI::detail::split(text, ',');
  Grid grid{1, 1, 1};
  if (parts.size() > grid.size())
    throw CLI::ValidationError("--grid", "a grid has at most three extents");
  uint64_t room = mostBlocks;
  for (size_t axis = 0; axis < parts.size(); ++axis) {
    grid[axis] = parseCount("--grid", parts[axis], 1, room);
    room /= grid[axis];
  }
  return grid;
}

/// Adds options of a few kinds to one subcommand.
struct Adder {
  CLI::App &app;

  CLI::Option *parsed(const std::string &name, const std::string &kind,
                      const std::function<void(const std::string &)> &take,
                      const std::string &help) const {
    return app.add_option_function(name, take, help)->type_name(kind);
  }

  CLI::Option *text(const std::string &name, const std::string &kind, std::string &value,
                    const std::string &help) const {
    auto take = [name, &value](const std::string &given) {
      if (given.empty())
        throw CLI::ValidationError(name, "the value is empty");
      value = given;
    };
    return parsed(name, kind, take, help);
  }

  CLI::Option *repeated(const std::string &name, const std::string &kind,
                        std::vector<std::string> &values, const std::string &help) const {
    return app.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
  }

  template <typename T>
  CLI::Option *count(const std::string &name, T &value, uint64_t least, uint64_t most,
                     const std::string &help) const {
    return parsed(
        name, "N",
        [=, &value](const std::string &given) { value = parseCount(name, given, least, most); },
        help);
  }

  template <typename T, size_t size>
  CLI::Option *choice(const std::string &name, T &value, const std::string_view (&words)[size],
                      const std::string &help) const {
    std::string kind = CLI::detail::join(words, "|");
    auto take = [=, &value, &words](const std::string &given) {
      size_t index = std::ranges::find(words, given) - words;
      if (index == size)
        throw CLI::ValidationError(name,
                                   "'" + given + "' is not one of " + kind +
                                       didYouMean(given, {std::begin(words), std::end(words)}));
      value = static_cast<T>(index);
    };
    return parsed(name, kind, take, help);
  }

  CLI::Option *flag(const std::string &name, const std::function<void()> &take,
                    const std::string &help) const {
    return app.add_flag_callback(name, take, help);
  }
};

void addSourceOptions(Adder add, Options &options) {
  add.text("FILE", "", options.file, "MLIR at any level or a Program; - is standard input")
      ->required();
  add.text("--target", "NAME|FILE.toml", options.target,
           std::string("Default: the file's own, else ") + defaultTargetName);
  add.text("--entry", "F", options.entry, "Default: the marked or the only public function");
}

void addCompilerOptions(Adder add, Options &options) {
  static constexpr std::string_view offOn[] = {"off", "on"};
  add.choice("--multi-buffer", options.multiBuffer, offOn,
             "Overlap transfers with work. Default: on");
  add.choice("--cv-pipelining", options.cvPipelining, offOn,
             "Overlap the cube and vector work of a tile kernel's loops. Default: on");
  add.choice("--vf-fusion", options.vf.fusion, offOn,
             "On the 950: let ops share a vector function and its loops. Default: on");
  add.parsed(
      "--vf-unroll", "auto|N",
      [&](const std::string &given) {
        options.vf.unroll =
            given == "auto" ? 0 : parseCount("--vf-unroll", given, 1, VfOptions::mostUnroll);
      },
      "On the 950: the unroll factor of innermost loops. Default: auto");
  add.parsed(
      "--vf-error-bound", "X",
      [&](const std::string &given) {
        options.vf.errorBound = parseBound("--vf-error-bound", given);
      },
      "On the 950: the relative error that a faster order may add to a sum. Default: 1e-4");
  add.text("--tuning", "F", options.tuning, "Take the choices that `foothill tune` saved")
      ->excludes("--multi-buffer", "--cv-pipelining", "--vf-fusion", "--vf-unroll");
  add.flag(
      "--explain", [&] { options.explain = true; },
      "Say what was fused, and why the tiles and loops were chosen");
}

CLI::Option *addBlocksOption(Adder add, Options &options) {
  return add.parsed(
      "--blocks", "N",
      [&](const std::string &given) {
        options.grid = {static_cast<int64_t>(parseCount("--blocks", given, 1, mostBlocks)), 1, 1};
      },
      "For a graph, the most that it may use. Default: the compiler's choice");
}

void addLaunchOptions(Adder add, Options &options) {
  add.repeated("--arg", "I=VALUE", options.arguments,
               "x.npy, a number, random[:4x8] or zeros[:4x8]. Default: random");
  add.repeated("--sweep", "I=A,B,...", options.sweeps,
               "Run once for each value of a scalar, or extent of a buffer");
  add.count("--seed", options.simulation.seed, 0, ~uint64_t{0},
            "For random arguments and schedules. Default: 0");
  CLI::Option *blocks = addBlocksOption(add, options);
  add.parsed(
         "--grid", "X,Y,Z", [&](const std::string &given) { options.grid = parseGrid(given); },
         "The blocks, for a kernel with program ids")
      ->excludes(blocks);
}

void addRunOptions(Adder add, Options &options) {
  addLaunchOptions(add, options);
  SimulationOptions &simulation = options.simulation;
  CLI::Option *verify =
      add.flag("--verify", [&] { options.verify = true; }, "Compare the values with the reference");
  CLI::Option *out = add.text("--out", "DIR", options.outFolder,
                              "Write resultI.npy, and argI.npy for each buffer written");
  add.text("--report", "F", options.report, "Write a JSON report");
  CLI::Option *sarif = add.text("--sarif", "F", options.sarif, "Write the findings as SARIF");
  CLI::Option *trace =
      add.text("--trace", "F", options.trace, "Write a trace for Perfetto or Chrome");
  CLI::Option *html = add.text("--html", "F", options.html, "Write a profile as one web page");
  CLI::Option *msprof = add.text("--msprof", "DIR", options.msprofFolder,
                                 "Write the CSV files of the vendor's profiler");
  CLI::Option *schedule =
      add.choice("--schedule", simulation.schedule, enumNames(Schedule{}),
                 "When effects reach memory, so that a race gives a wrong value");
  CLI::Option *noTiming =
      add.flag(
             "--no-timing", [&] { simulation.timing = false; }, "Skip the timing model")
          ->excludes(trace, html, msprof);
  add.flag("--no-check", [&] { simulation.check = false; }, "Skip the checker");
  CLI::Option *timingOnly =
      add.flag(
             "--timing-only", [&] { simulation.check = simulation.values = false; },
             "Skip the checker, and values that no branch or address needs")
          ->excludes(verify, out, sarif, schedule, noTiming);
  add.flag(
         "--warm", [&] { simulation.warm = true; },
         "Time a second run, which finds L2 as the first left it")
      ->needs(timingOnly);
  add.app.get_option("--sweep")->excludes(out, trace, html, msprof);
  add.count("--threads", simulation.threads, 1, mostThreads,
            "Host threads. Default: one for each processor");
  add.count("--verify-seconds", options.verifySeconds, 0, 1'000'000,
            "How long --verify may look for roundings that explain a difference. Default: " +
                std::to_string(options.verifySeconds));
  add.count("--max-instructions", simulation.maxInstructions, 1, ~uint64_t{0},
            "Give up after so many. Default: " + std::to_string(simulation.maxInstructions));
}

void addCalibrationOptions(Adder add, Options &options) {
  static constexpr std::string_view coldWarm[] = {"cold", "warm"};
  CalibrationOptions &own = options.calibration;
  CLI::Option *files = add.app.add_option("MEASUREMENTS", own.measurements,
                                          "CSV files, and folders of the vendor's profiler");
  add.text("--target", "NAME|FILE.toml", options.target, "The chip that was measured");
  CLI::Option *output = add.text("-o,--output", "OUT.toml", options.output, "The fitted target");
  add.text("--kernels", "DIR", own.kernels,
           "Where the kernels are. Default: beside the measurements");
  add.repeated("--hold", "KEY", own.held, "Leave a cost, or a whole section of them, as it is");
  CLI::Option *cache = add.choice("--cache", own.warm, coldWarm,
                                  "Whether L2 held what an earlier run left. Default: by the file");
  CLI::Option *list =
      add.flag("--list", [&] { own.list = true; }, "Show what the files hold, and fit nothing");
  list->excludes(output, cache);
  add.text("--emit-suite", "DIR", own.suite, "Write microbenchmarks to profile on a device")
      ->excludes(files, output, list);
}

void requireCalibrationInput(const Options &options) {
  const CalibrationOptions &own = options.calibration;
  if (own.measurements.empty() && own.suite.empty())
    throw CLI::ValidationError("calibrate", "name the measurements, or ask for --emit-suite DIR");
  if (!own.measurements.empty() && !own.list && options.target.empty())
    throw CLI::ValidationError("calibrate", "say which chip was measured with --target");
}

std::vector<std::string> optionsOf(const CLI::App &app) {
  std::vector<std::string> names;
  for (const CLI::Option *option : app.get_options())
    for (const std::string &name : option->get_lnames())
      names.push_back("--" + name);
  return names;
}

/// What is wrong with the first word that the parser had no use for.
std::string describeExtraWord(const CLI::App &app, const std::string &word) {
  const std::vector<const CLI::App *> commands = app.get_subcommands({});
  const std::vector<CLI::App *> chosen = app.get_subcommands();
  if (!word.starts_with('-') && chosen.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &CLI::App::get_name);
    return "there is no command '" + word + "'" + didYouMean(word, names);
  }
  if (!word.starts_with('-'))
    return "'" + word + "' was not expected";
  const CLI::App &own = chosen.empty() ? app : *chosen.front();
  const std::string name = word.substr(0, word.find('='));
  const std::string problem = "`" + own.get_name() + "` has no option " + name;
  for (const CLI::App *other : commands)
    if (other != &own && std::ranges::count(optionsOf(*other), name) != 0)
      return problem + "; `" + other->get_name() + "` has";
  return problem + didYouMean(name, optionsOf(own));
}

} // namespace

std::variant<Options, ExitStatus> parseCommandLine(int argc, char **argv) {
  Options options;
  options.simulation.threads = std::max(1U, std::thread::hardware_concurrency());
  CLI::App app("Compiles Ascend NPU kernels and runs them on a model of the chip.", "foothill");
  app.set_version_flag("--version", "foothill " FOOTHILL_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(36);
  auto command = [&](const std::string &name, Command which, const std::string &help) {
    return Adder{
        *app.add_subcommand(name, help)->callback([&options, which] { options.command = which; })};
  };

  Adder run = command("run", Command::Run, "Compile, run, check and time a kernel");
  addSourceOptions(run, options);
  addCompilerOptions(run, options);
  addRunOptions(run, options);
  run.flag(
      "--verify-each", [&] { options.verifyEach = true; },
      "Run the IR after every pass, and name the first that changes a value or adds a finding");

  Adder check = command("check", Command::Check, "Run HIVM with its synchronisation as written");
  addSourceOptions(check, options);
  addRunOptions(check, options);
  check.text("--fix", "OUT", options.fix,
             "Write the kernel with the synchronisation that it lacks");

  Adder compile =
      command("compile", Command::Compile, "Write a Program, or the IR on the way to it");
  addSourceOptions(compile, options);
  addCompilerOptions(compile, options);
  addBlocksOption(compile, options);
  compile.text("-o,--output", "OUT", options.output, "Default for text: standard output");
  compile
      .flag(
          "--as-written", [&] { options.asWritten = true; },
          "Take HIVM as check does, with its synchronisation untouched")
      ->excludes("--tuning");
  compile.choice("--emit", options.emit, enumNames(Emit{}), "Default: program");

  Adder vf = command("vf", Command::Vf, "Time register-level listings on the Ascend 950");
  vf.text("FILE", "", options.file, "Vector functions in JSON")->required();
  vf.text("--target", "NAME|FILE.toml", options.target,
          std::string("Default: ") + defaultVfTargetName);
  vf.text("--report", "F", options.report, "Write a JSON report");

  Adder diff = command("diff", Command::Diff, "Show what changed between two JSON reports");
  diff.text("BEFORE", "", options.file, "A file that --report wrote")->required();
  diff.text("AFTER", "", options.secondFile, "Another")->required();
  diff.parsed(
      "--max-slowdown", "PERCENT",
      [&](const std::string &given) {
        options.maxSlowdown = parsePercent("--max-slowdown", given);
      },
      "Exit with status 1 if the simulated time grew by more");

  command("ops", Command::Ops, "List the torch ops that can be compiled");
  // For the help alone: `main` hands these commands to Python.
  app.add_subcommand("python", "Run a Python script that was written for an NPU");
  app.add_subcommand("tune", "Search tile sizes, buffer counts and unrolls, or shapes and targets");
  addCalibrationOptions(
      command("calibrate", Command::Calibrate, "Fit a target to times measured on a device"),
      options);

  command("targets", Command::Targets, "List the chips, or show one as TOML")
      .text("TARGET", "", options.target, "A name or a TOML file");

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return BadInput;
    }
    if (options.command == Command::Calibrate)
      requireCalibrationInput(options);
    if (options.command == Command::Compile && options.emit == Emit::Program &&
        options.output.empty())
      throw CLI::ValidationError(
          "compile", "say where the Program goes with -o OUT, or ask for text with --emit");
  } catch (const CLI::Success &request) {
    app.exit(request);
    return Fine;
  } catch (const CLI::ParseError &error) {
    const std::vector<std::string> extra = app.remaining(/*recurse=*/true);
    std::cerr << "error: " << (extra.empty() ? error.what() : describeExtraWord(app, extra.front()))
              << "\nRun with --help for the options.\n";
    return BadInput;
  }
  options.simulation.warnRedundantSync = options.command == Command::Check;
  return options;
}

} // namespace foothill::cli
