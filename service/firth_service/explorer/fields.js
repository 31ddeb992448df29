// Form fields, derived from a query's OpenAPI parameters, and the conversion of their values.

import { joinWords, splitWords } from "./word-list.js";

// A string parameter that may be longer than this is a text, not a word.
const MAX_WORD_LENGTH = 1024;

export const formatName = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

function getKind({ type, maxLength }) {
  if (type === "array") return "list";
  if (type === "integer" || type === "number") return "number";
  if (type === "boolean") return "boolean";
  return maxLength <= MAX_WORD_LENGTH ? "word" : "text";
}

// `overrides` replaces any property of the field. A field with a `label` there is always visible.
export function defineField({ name, required, description, schema, example }, overrides = {}) {
  const kind = schema.enum ? "choice" : getKind(schema);
  const choices = kind === "boolean" ? [["false", "no"], ["true", "yes"]] : schema.enum?.map((value) => [value, value]);
  const isPrimary = required || "label" in overrides || (example !== undefined && kind !== "number");
  return {
    name, kind, choices, description, isPrimary,
    label: formatName(name),
    isRequired: required,
    isMultiline: name === "text",
    requiredPart: schema["x-required-part"],
    example: Array.isArray(example) ? joinWords(example) : example,
    defaultValue: String(schema.default ?? ""),
    minItems: schema.minItems ?? 1,
    limits: { min: schema.minimum, max: schema.maximum, step: schema.type === "number" && "any" },
    ...overrides,
  };
}

export const listWords = (field, text) => (field.kind === "list" ? splitWords(text) : [text?.trim()].filter(Boolean));
export const formatWords = (field, words) => (field.kind === "list" ? joinWords(words) : words[0]);
export const isWordField = (field) => field.kind === "word" || field.kind === "list";
export const isMissing = (field, text) => field.isRequired && listWords(field, text).length < field.minItems;

function parseValue(field, text) {
  if (field.kind === "list") return splitWords(text);
  if (field.kind === "number") return Number.isFinite(Number(text)) ? Number(text) : text;
  if (field.kind === "boolean") return text === "true";
  return field.kind === "word" ? text.trim() : text;
}

// Return the request parameters for the form's `values`.
export function buildParameters(fields, values) {
  const filled = fields.filter((field) => values[field.name]?.trim() && !field.isClientOnly);
  return Object.fromEntries(filled.map((field) => [field.name, parseValue(field, values[field.name])]));
}

export function getExampleValues(fields) {
  return Object.fromEntries(fields.filter((field) => field.isPrimary && field.example).map((field) => [field.name, field.example]));
}
