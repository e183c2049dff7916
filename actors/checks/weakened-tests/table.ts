import type { Language } from './language.js';
import { go } from './languages/go.js';
import { java } from './languages/java.js';
import { javascript } from './languages/javascript.js';
import { python } from './languages/python.js';
import { ruby } from './languages/ruby.js';
import { rust } from './languages/rust.js';

export const LANGUAGES: Language[] = [javascript, python, go, rust, java, ruby];

/** Test data and third-party code. */
export const NEVER_RUN = /(?:^|\/)(?:node_modules|vendor|_*fixtures?_*|testdata|__mocks__|__snapshots__)\//;
