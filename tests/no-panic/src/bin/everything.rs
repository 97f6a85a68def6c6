//! The whole public API, Rust and C.

#![no_std]
#![no_main]

use no_panic::{get_opaque, use_value};
use salient_core::color::{Color, Lab, LabGrid, Quantizer};
use salient_core::decide::{self, Crop, Steadier};
use salient_core::score::Trace;
use salient_core::segment::{Centre, FilterBank, KMeans, MeanShift, Responses};
use salient_core::track::{Framer, Tracker};
use salient_core::*;
use salient_ffi::*;

/// Taking a function's address links it whole, for any arguments.
macro_rules! link {
    ($($function:expr),+ $(,)?) => { $(use_value($function as *const ());)+ };
}

fn link_scorer<S: Scorer>() {
    link!(S::score, S::scratch_needed);
    use_value(score::Refinement::apply(
        get_opaque(),
        get_opaque::<&S>(),
        get_opaque(),
        get_opaque(),
        get_opaque(),
    ));
    use_value(Tracker::track(
        get_opaque(),
        get_opaque(),
        get_opaque::<&S>(),
        get_opaque(),
        get_opaque(),
    ));
    use_value(get_opaque::<&S>().trace(
        get_opaque(),
        get_opaque(),
        get_opaque(),
        &mut get_opaque::<fn(Trace<'_>)>(),
    ));
}

#[unsafe(no_mangle)]
extern "C" fn _start() {
    link!(Size::area, <Error as core::fmt::Display>::fmt);
    link!(Sensor::new, Sensor::grid_size, Sensor::intake_bytes, Sensor::frame_bytes);
    link!(Intake::new, Intake::push, Intake::skip, Intake::finish, Intake::abandon, Intake::whole);
    link!(JpegIntake::new, JpegIntake::push, JpegIntake::finish, JpegIntake::abandon);
    link!(JpegIntake::whole, Sensor::check, Format::from_number, salient_jpeg_intake_init);
    link!(AnyIntake::new, AnyIntake::new_raw, AnyIntake::new_jpeg, AnyIntake::skip);
    link!(AnyIntake::push, AnyIntake::finish, AnyIntake::abandon, AnyIntake::whole);
    link!(Resampler::scratch_bytes, Resampler::new, Resampler::new_raw, Resampler::new_jpeg);
    link!(Resampler::push, Resampler::finish, Resampler::whole);
    link!(ImageLayout::new, ImageLayout::bytes, ImageFormat::pixel_bytes);
    link!(salient_resampler_init, salient_jpeg_resampler_init);
    link!(salient_resampler_push, salient_resampler_finish);
    link!(Lens::new, Lens::bearing, Size::new, Rect::contains, FilterBank::all);
    link!(Rect::area, Rect::right, Rect::bottom, Rect::center, Rect::intersection, Rect::union);
    link!(Rect::overlap_area, Rect::iou_q15, Rect::expanded, Rect::clamp_point);
    link!(
        Map::for_grid,
        score::Refinement::new,
        score::Refinement::region,
        score::Refinement::size
    );
    link!(score::Refinement::merge, salient_refinement_init, salient_refine_fused);
    link!(score::Refinement::layout, salient_refine_fused_small, salient_refine_fused_with);
    link!(Grid::cells, Grid::size);
    link!(Lab::from_srgb, <LabGrid<'_> as From<Grid<'_>>>::from, LabGrid::cells, LabGrid::size);
    link!(Color::lab, Color::count, Quantizer::new, Quantizer::scratch_bytes, Quantizer::quantize);
    link!(MeanShift::new, MeanShift::scratch_bytes, MeanShift::segment);
    link!(FilterBank::bytes, FilterBank::new, FilterBank::responses, Responses::values_q3);
    link!(
        KMeans::new,
        KMeans::cluster,
        KMeans::split_scratch_bytes,
        KMeans::split,
        Centre::responses
    );
    link!(Regional::scratch_bytes, Background::new, Background::scratch_bytes);
    link!(Fused::new, Fused::file, Fused::scratch_bytes, Fused::model_scratch_bytes);
    link!(Grid::new, Sensor::scored, Rect::whole, Rect::size, Map::window, Map::placed_at);
    link!(salient_score_fused_small, salient_weights_scratch_bytes);
    link!(Quantizer::quantize_exactly, Quantizer::max_exact_colors, FilterBank::with);
    link!(MeanShift::with, MeanShift::scratch_bytes_for, KMeans::with, KMeans::scratch_bytes_for);
    link!(score::RegionalParameters::of, Regional::with, Regional::scratch_bytes_for);
    link!(score::BackgroundParameters::of, Background::with, Background::scratch_bytes_for);
    link_scorer::<Regional>();
    link_scorer::<Background>();
    link_scorer::<Fused<'_>>();
    link!(Map::new, Map::cells, Map::rows, Map::size, Map::frame);
    link!(Map::rotation, Map::with_rotation, Map::strength, Map::has_subject, Map::with_strength);
    link!(Upscaler::scratch_bytes, Upscaler::new, Upscaler::next_row);
    link!(decide::objects_scratch_bytes, decide::objects, decide::zone_weights);
    link!(Crop::new, Crop::aligned, Crop::largest, Crop::tight, Crop::keeping);
    link!(Steadier::bytes, Steadier::new, Steadier::reset, Steadier::update);
    link!(Tracker::bytes, Tracker::scratch_bytes, Tracker::new, Tracker::reset, Tracker::watch);
    link!(Tracker::update, Tracker::objects, Tracker::departed, Tracker::map, Tracker::was_cut);
    link!(Tracker::ignore_mask_bytes, Tracker::snapshot_bytes, Tracker::save, Tracker::restore);
    link!(Tracker::set_frame_interval_ms, Tracker::frame_interval_ms, Tracker::set_linger);
    link!(Tracker::set_sensitivity, Tracker::set_ignore_mask, Tracker::report_camera_turn);
    link!(Tracker::trace);
    link!(Framer::new, Framer::zoom, Framer::margin, Framer::speed, Framer::reset);
    link!(Framer::follow, Framer::widest, Framer::starting_at);
    link!(Framer::follow_objects, Framer::select, Framer::subject_id);
    link!(Config::new, Config::with_video, Config::with_double_buffer, Config::bytes);
    link!(Config::with_raw_intake, Config::with_jpeg_intake, Config::sensor, Config::check);
    link!(Method::fused, Method::regional, Method::background, Method::scratch_bytes);
    use_value([
        Method::FUSED,
        Method::FUSED_SMALL,
        Method::REGIONAL,
        Method::BACKGROUND,
        Method::NONE,
    ]);
    link!(Detector::new, Detector::detect, Detector::push, Detector::process, Detector::abandon);
    link!(Report::log, LogLine::write);
    link!(Detector::new_in, Detector::intake_mut, Detector::tracker_mut, Detector::split);
    use_value(Detector::process_with(get_opaque(), |_, _, _| get_opaque()));
    link!(Capture::push, Capture::end_frame, Capture::abandon, Report::subject, Report::arrivals);
    link!(Processor::is_frame_ready, Processor::process, Processor::tracker_mut);

    link!(
        salient_status_message,
        salient_get_sizes,
        salient_intake_init,
        salient_begin,
        salient_push
    );
    link!(salient_score_regional, salient_score_background, salient_score_fused);
    link!(salient_regional_defaults, salient_regional_check, salient_regional_scratch_bytes);
    link!(salient_background_defaults, salient_background_check, salient_background_scratch_bytes);
    link!(salient_score_regional_with, salient_score_background_with);
    link!(salient_weights_init, salient_score_fused_with);
    link!(
        salient_find_objects,
        salient_crop,
        salient_crop_keeping,
        salient_crop_around,
        salient_zone_weights
    );
    link!(salient_steadier_init, salient_steady);
    link!(salient_tracker_init, salient_tracker_set, salient_watch, salient_track);
    link!(salient_tracker_map, salient_framer_init, salient_follow);
    link!(salient_framer_select, salient_follow_objects, salient_get_bearing, Config::with_method);
    link!(salient_stage_raw, salient_stage_jpeg, salient_stage_video, salient_stage_weights);
    link!(salient_stage_refine_raw, salient_stage_refine_jpeg, Config::with_refinement);
    use_value(Detector::process_refined(get_opaque(), |_| get_opaque()));
    link!(salient_stage_fused, salient_stage_fused_small);
    link!(salient_stage_regional, salient_stage_background);
    link!(salient_detector_init_stages, salient_detector_detect, salient_detector_push);
    link!(salient_detector_abandon, salient_detector_end_frame, salient_detector_process);
    link!(salient_tracker_set_limits, salient_tracker_set_frame_interval);
    link!(salient_tracker_set_sensitivity, salient_tracker_set_ignore_mask);
    link!(salient_tracker_report_camera_turn, salient_tracker_save, salient_tracker_restore);
    link!(salient_detector_get_tracker, salient_report_log);
}
