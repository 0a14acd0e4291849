// A clang-tidy plug-in that keeps the other checks out of system headers. They would spend nearly
// all their time there, on findings that are then thrown away.
#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"
#include "clang-tidy/ClangTidyModuleRegistry.h"

using namespace clang;

namespace {

struct OwnCodeOnly : tidy::ClangTidyCheck {
  using ClangTidyCheck::ClangTidyCheck;

  // The unit is matched before any declaration in it is visited.
  void registerMatchers(ast_matchers::MatchFinder *finder) override {
    finder->addMatcher(ast_matchers::translationUnitDecl(), this);
  }

  void check(const ast_matchers::MatchFinder::MatchResult &result) override {
    std::vector<Decl *> own;
    for (Decl *declaration : result.Context->getTranslationUnitDecl()->decls())
      if (!result.SourceManager->isInSystemHeader(declaration->getLocation()))
        own.push_back(declaration);
    result.Context->setTraversalScope(own);
  }
};

struct Module : tidy::ClangTidyModule {
  void addCheckFactories(tidy::ClangTidyCheckFactories &factories) override {
    factories.registerCheck<OwnCodeOnly>("foothill-own-code-only");
  }
};

const tidy::ClangTidyModuleRegistry::Add<Module> registration("foothill", "");

} // namespace
