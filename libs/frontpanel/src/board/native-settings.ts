import type { Settings } from './board.js';
import { FrontPanelError } from './frontpanel-error.js';
import { OUT_WORD, POINTER, type Handle } from './native-exports.js';
import type { NativeLibrary } from './native-library.js';

const VALUE_BYTES = 1024;

/** Reads all of a board's settings, which among other things name its SYZYGY pods. Few apps do, so it binds late. */
export async function readNativeSettings(sdk: NativeLibrary, board: Handle): Promise<Settings | undefined> {
  const { exports } = sdk;
  using made = new DisposableStack();
  const construct = (type: string): Handle =>
    made.adopt(
      exports.declare(`${type}_Construct`, POINTER)() as Handle,
      exports.declare(`${type}_Destruct`, 'void', POINTER),
    );
  const [settings, names] = [construct('okDeviceSettings'), construct('okDeviceSettingNames')];
  try {
    sdk.check(
      'GetDeviceSettings',
      await exports.transaction('okFrontPanel_GetDeviceSettings', 'int', POINTER)(board, settings),
    );
  } catch (error) {
    if (error instanceof FrontPanelError && error.reason === 'UnsupportedFeature') return undefined;
    throw error;
  }
  sdk.check(
    'Listing the settings',
    await exports.transaction('okDeviceSettings_List', 'int', POINTER)(settings, names),
  );
  const count = exports.hostCall('okDeviceSettingNames_GetCount', 'int')(names);
  const nameAt = exports.declare('okDeviceSettingNames_Get', 'str', POINTER, 'int');
  const getText = exports.transaction('okDeviceSettings_GetString', 'int', 'str', 'int', POINTER);
  const getNumber = exports.transaction('okDeviceSettings_GetInt', 'int', 'str', OUT_WORD);
  const values: Settings = new Map();
  for (let index = 0; index < count; index++) {
    const key = nameAt(names, index) as string;
    const [text, number] = [Buffer.alloc(VALUE_BYTES + 1), [0] as [number]];
    // The SDK does not say which type a setting has.
    const isText = (await getText(settings, key, VALUE_BYTES, text)) >= 0;
    if (!isText) sdk.check(`Reading the setting ${key}`, await getNumber(settings, key, number));
    values.set(key, isText ? text.toString('utf8', 0, text.indexOf(0)) : number[0]);
  }
  return values;
}
