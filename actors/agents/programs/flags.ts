/** A flag and its value, or nothing if there is no value. */
export const flag = (name: string, value: string | undefined): string[] => (value ? [name, value] : []);
