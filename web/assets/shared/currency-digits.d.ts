// The server writes this module: see currencyDigitsModule in site.go.
export const usualDigits: number;
export const unusualDigits: Record<string, number>;
