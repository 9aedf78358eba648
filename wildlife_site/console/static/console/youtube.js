// The page's forms depend on which channel is connected, so it is loaded afresh when that changes.

import { leavePage, on } from "./actions.js";

const connected = () => document.getElementById("connection").dataset.connected;
const atFirst = connected();

on("live", "[data-live=youtube_connection]", () => connected() !== atFirst && setTimeout(leavePage, 1500));
