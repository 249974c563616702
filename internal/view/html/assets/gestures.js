import { hideTip } from "./dom.js";
import { pan, timeAt, zoom } from "./state.js";

const dragThreshold = 4;

// onPointer tells a click from a drag. Each handler gets a position on the canvas, with its time.
export function onPointer(canvas, { hover, click, drag, drop }) {
  const locate = (event) => {
    const box = canvas.getBoundingClientRect();
    const x = event.clientX - box.left;
    return { event, x, y: event.clientY - box.top, ms: timeAt(x, box.width) };
  };
  let pressed = null;
  let dragging = false;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    [pressed, dragging] = [locate(event), false];
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const at = locate(event);
    dragging = pressed !== null && (dragging || Math.hypot(at.x - pressed.x, at.y - pressed.y) > dragThreshold);
    if (!dragging) return hover(at);
    hideTip();
    drag(pressed, at);
  });
  canvas.addEventListener("pointerup", (event) => {
    if (dragging) drop?.();
    else if (pressed) click(locate(event));
    [pressed, dragging] = [null, false];
  });
  canvas.addEventListener("pointercancel", () => {
    if (dragging) drop?.();
    [pressed, dragging] = [null, false];
  });
  canvas.addEventListener("pointerleave", hideTip);
  canvas.addEventListener("wheel", (event) => {
    // A pinch on a touchpad comes as a wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey) {
      zoom(Math.exp(Math.max(-30, Math.min(event.deltaY, 30)) / 100), locate(event).ms);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      pan((event.deltaX || event.deltaY) / canvas.clientWidth);
    } else {
      return;
    }
    event.preventDefault();
    hideTip();
  }, { passive: false });
}
