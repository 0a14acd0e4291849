// Builds the page. This comes after all the other scripts.

try {
  const profile = await loadProfile();
  const view = new View(profile.cycles);
  showSummary(profile);
  new Ruler(profile, view);
  new Tracks(profile, view);
  new MemoryMap(profile, view);
  addControls(view);
  const source = new SourceListing(profile, view);
  showFindings(profile, source);
  showCriticalPath(profile, source);
  showStalls(profile);
  showRoofline(profile);
  showDecisions(profile, source);
  byId("notice").hidden = true;
} catch (error) {
  byId("notice").textContent = `This profile cannot be shown: ${error}`;
  throw error;
}
