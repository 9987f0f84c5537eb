// A list of what may pass, since nobody can list every secret.
const PASSED = [
  /^(PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|(DY)?LD_LIBRARY_PATH)$/i,
  /^(SystemRoot|SystemDrive|windir|PATHEXT|USERPROFILE|(LOCAL)?APPDATA|ProgramFiles|ProgramData)$/i,
  /^(BENCHGATE_FRONTPANEL_LIB|okFP_\w+)$/,
];

export function appEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => PASSED.some((pattern) => pattern.test(name))),
  );
}
