import { chinese } from "../shared/language.js";
import { english } from "./text-en.js";
import { simplifiedChinese } from "./text-zh.js";

export const t = chinese ? simplifiedChinese : english;
